"""`dh.tune` from end to end, on what users bring."""

import keras
import numpy as np
import pytest

import deap_hpo as dh
from deap_hpo.errors import RunError


def build_model(hp):
    model = keras.Sequential([keras.layers.Dense(hp.Int("units", 3, 9), "softmax")])
    model.compile("sgd", "sparse_categorical_crossentropy", metrics=["accuracy"])
    return model


class Scaled(dh.HyperModel):
    def __init__(self, scale):
        self.scale = scale

    def build(self, hp):
        return build_model(hp)


@pytest.fixture
def tune(data, tmp_path, trainer):
    def run(model=build_model, x=data.train.x, y=data.train.y, **options):
        defaults = {"epochs": 1, "trials": 1, "workers": 0, "strategy": "random", "progress": False}
        return dh.tune(model, x, y, out=tmp_path, **defaults | options)

    return run


def test_resume_refuses_whatever_changes_the_meaning_of_a_trial(tune, data, tmp_path):
    def same():
        logger = keras.callbacks.CSVLogger(tmp_path / f"{np.random.random()}.csv")
        return {"model": Scaled(1), "callbacks": [keras.callbacks.EarlyStopping(patience=2), logger]}

    first = tune(**same())
    assert tune(**same()).trials == first.trials
    for change in [
        {"model": Scaled(2)},
        {"callbacks": [keras.callbacks.EarlyStopping(patience=3)]},
        {"callbacks": []},
        {"class_weight": {0: 2.0}},
        {"sample_weight": np.ones(len(data.train.y))},
        {"validation_split": 0.3},
        {"fit_options": {"shuffle": False}},
        {"hyperparameters": {"units": dh.Int(3, 4)}},
        {"folds": 2},
        {"repeats": 2},
    ]:
        with pytest.raises(dh.InputError, match="other settings"):
            tune(**same() | change)


def test_a_space_declared_beforehand_wins_and_can_be_the_only_one(tune):
    def model(hp):
        seen.append((hp.get("units"), hp.Int("depth", 1, 5, default=2)))
        return build_model(hp)

    seen, hp = [], dh.HyperParameters()
    hp.Int("units", 20, 30)
    run = tune(model, hyperparameters=hp, tune_new_entries=False)
    assert dict(run.space) == {"units": dh.Int(20, 30)}
    assert all(20 <= units <= 30 and depth == 2 for units, depth in seen)


def test_a_regressor_that_keras_cannot_save_is_searched_and_returned(tune, data):
    class Network(keras.Model):
        def __init__(self, hp):
            super().__init__()
            self.hidden, self.last = keras.layers.Dense(hp.Int("units", 2, 8)), keras.layers.Dense(1)

        def call(self, x):
            return self.last(self.hidden(x))

    def model(hp):
        network = Network(hp)
        network.compile("sgd", "mse", metrics=["mae"])
        return network

    x, y = data.validation.x, data.validation.x[:, 0]
    with pytest.warns(UserWarning, match="only its weights"):
        run = tune(model, x, y, validation_data=(x, y), test_data=(x, y), objective="val_mae", epochs=2)
    assert run.best.score == min(run.best.curve) == pytest.approx(run.test_metrics["test_mae"], rel=1e-5)
    assert np.abs(run.best_model()(x)[:, 0] - y).mean() == pytest.approx(run.best.score, rel=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": Scaled}, "an instance"),
        ({"callbacks": [print]}, "list of Keras callbacks"),
        ({"fit_options": {"epochs": 3}}, "tune itself"),
        ({"fit_options": {"shufle": False}}, "Did you mean 'shuffle'"),
        ({"hyperparameters": 3}, "HyperParameters object"),
        ({"class_weight": np.ones(3)}, "is a dict"),
        ({"folds": 1}, "folds"),
    ],
)
def test_bad_options_are_refused(tune, options, message):
    with pytest.raises(dh.InputError, match=message):
        tune(**options)


def test_defaults_of_fit_yield_only_to_what_was_given(data, tmp_path, trainer, capsys):
    class Own(Scaled):
        def fit(self, hp, model, x, y, epochs=3, batch_size=256):
            return {"loss": epochs, "batch_size": batch_size}

    run = dh.tune(
        Own(1),
        *data.train[:2],
        batch_size=32,
        objective="loss",
        trials=1,
        workers=0,
        verbose=0,
        report=False,
        out=tmp_path,
    )
    assert (run.best.score, run.best.metrics["batch_size"]) == (3, 32)
    assert capsys.readouterr().err == ""


def test_nan_is_named_when_nothing_scores(tune, data):
    x = data.train.x.copy()
    x[7:] = np.nan
    with pytest.raises(RunError, match="in x, first in row 7 "):
        tune(x=x)


def test_a_budget_that_scores_nothing_is_warned_of(tune):
    with pytest.warns(UserWarning, match="before any trial had a score"):
        assert tune(time=0.001, report=False).best is None


@pytest.mark.slow
def test_streams_and_custom_layers_reach_a_worker_quietly(tune, data, capfd):
    import tensorflow as tf

    class Double(keras.layers.Layer):
        def call(self, x):
            return 2 * x

    class Batches(keras.utils.PyDataset):
        def __len__(self):
            return 1

        def __getitem__(self, index):
            return data.validation[:2]

    def model(hp):
        network = keras.Sequential([Double(), keras.layers.Dense(hp.Int("units", 3, 9), "softmax")])
        network.compile("sgd", "sparse_categorical_crossentropy")
        return network

    pipeline = tf.data.Dataset.from_tensor_slices(data.train[:2]).shuffle(75).batch(16)
    capfd.readouterr()
    run = tune(
        model, pipeline, None, validation_data=Batches(), test_data=lambda: Batches(), workers=1, epochs=2
    )
    assert capfd.readouterr().err == ""
    assert run.test_metrics["test_loss"] == pytest.approx(run.best.score)
    assert run.best_model().evaluate(Batches(), verbose=0) == pytest.approx(run.best.score, rel=1e-5)


@pytest.mark.slow
def test_a_worker_can_import_what_its_start_left_out(tune):
    def with_imports(hp):
        import scipy.signal
        import sklearn.metrics

        model = keras.Sequential([keras.layers.Dense(hp.Int("units", 3, 9), "softmax")])
        model.compile("sgd", "sparse_categorical_crossentropy")
        assert scipy.signal.convolve([1], [2]) == 2 and sklearn.metrics.accuracy_score([1], [1]) == 1
        return model

    assert tune(with_imports, workers=1).best.status == "complete"
