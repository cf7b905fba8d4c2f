import io
import math
import random
import zipfile

import keras
import numpy as np
import pytest
from keras import layers

from deap_hpo.errors import InputError
from deap_hpo.objectives import Objective
from deap_hpo.training import device, training
from deap_hpo.trials import FinalTest, Job, Probe


def sized(hp):
    model = keras.Sequential([layers.Dense(hp.Int("units", 1, 100))])
    if hp.Boolean("broken"):
        model.add(layers.Conv2D(1, hp.Int("kernel", 2, 3)))
    model.compile("sgd", "mse")
    return model


def probe(trainer, **genome):
    (resolution,) = trainer(Probe(genome, {}, 0))
    return resolution


def test_a_probe_builds_on_the_shape_of_the_data(trainer):
    resolution = probe(trainer(sized), units=5, broken=False, kernel=2)
    assert resolution.config == {"units": 5, "broken": False}
    assert (resolution.parameters, resolution.error) == (35, None)


def test_a_probe_says_why_a_model_cannot_be_built(trainer):
    limited = trainer(sized, max_parameters=35)
    broken = probe(limited, units=5, broken=True, kernel=2)
    assert "Traceback" in broken.error and "conv2d" in broken.error
    assert broken.config == {"units": 5, "broken": True, "kernel": 2}
    assert "42 parameters" in probe(limited, units=6, broken=False).error
    assert probe(limited, units=5, broken=False).error is None


@pytest.mark.parametrize(
    ("build_model", "message"),
    [
        (lambda hp: None, "must return a Keras model"),
        (lambda hp: keras.Sequential([layers.Dense(1)]), "compile"),
    ],
)
def test_what_is_not_a_compiled_model_is_bad_input(trainer, build_model, message):
    with pytest.raises(InputError, match=message):
        probe(trainer(build_model))


@pytest.mark.parametrize("xla", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_three_epochs_then_six_are_nine(trainer, train, classifier, loaded, request, xla):
    if xla:
        request.getfixturevalue("always_xla")
    noisy = trainer(classifier(lambda: layers.Dense(8), lambda: layers.Dropout(0.5)), epochs=9)
    paused, whole = train(noisy, 3), train(noisy, 9)
    continued = train(noisy, 9, after=paused)
    assert not paused.finished and continued.finished and continued.state is None
    assert continued.logs == whole.logs and len(whole.logs["loss"]) == 9
    for own, other in zip(loaded(continued).get_weights(), loaded(whole).get_weights(), strict=True):
        np.testing.assert_array_equal(own, other)
    assert not any(name.endswith(".pkl") for name in zipfile.ZipFile(io.BytesIO(paused.state)).namelist())


def test_a_training_that_goes_on_at_once_is_not_built_again(trainer, train, classifier):
    builds, build_model = [], classifier(lambda: layers.Dropout(0.5))
    counting = trainer(lambda hp: builds.append(1) or build_model(hp), epochs=6)
    paused = train(counting, 2)
    at_once = train(counting, 6, after=train(counting, 4, after=paused, same_worker=True), same_worker=True)
    assert len(builds) == 1
    assert train(counting, 6, after=paused, same_worker=True).logs == at_once.logs and len(builds) == 2


def test_the_model_is_that_of_the_best_epoch_even_across_a_pause(trainer, train, classifier, loaded, data):
    # The highest loss comes first, so the best epoch lies before the pause.
    learning, worst = trainer(classifier(), epochs=4), Objective("val_loss", "max")
    result = train(learning, 4, after=train(learning, 2, objective=worst), objective=worst)
    curve, model = result.logs["val_loss"], loaded(result)
    assert curve[0] > curve[-1]
    assert model.evaluate(*data.validation[:2], verbose=0)[0] == pytest.approx(curve[0], rel=1e-5)
    assert result.metrics == {"parameters": 21}

    (tested,) = learning(FinalTest({}, result.model))
    loss, accuracy = model.evaluate(*data.test[:2], verbose=0)
    assert tested.logs == {"test_loss": [pytest.approx(loss)], "test_accuracy": [pytest.approx(accuracy)]}


def test_a_result_follows_from_its_seed_alone(trainer, train, classifier):
    def top_two():
        return keras.metrics.SparseTopKCategoricalAccuracy(2)

    def build_model(hp):
        model = classifier(lambda: layers.Dropout(0.3))(hp)
        model.compile("sgd", model.loss, metrics=["accuracy", top_two()])
        return model

    shared = trainer(build_model)
    random.seed(1)
    np.random.seed(1)
    first, other, again = (train(shared, 1, seed=seed) for seed in (7, 8, 7))
    assert first.logs == again.logs != other.logs
    assert first.objective == Objective("val_accuracy", "max")
    assert random.random() == random.Random(1).random()
    assert np.random.random() == np.random.RandomState(1).random_sample()


def test_an_unknown_objective_is_bad_input(trainer, train, classifier):
    with pytest.raises(InputError, match="Did you mean 'val_accuracy'"):
        train(trainer(classifier()), objective=Objective("val_acuracy", "max"))


def test_a_training_that_diverges_ends(trainer, train, classifier):
    exploding = classifier(regularised, optimizer=lambda: keras.optimizers.SGD(1e30))
    result = train(trainer(exploding))
    assert result.finished and len(result.logs["loss"]) == 1 and math.isnan(result.logs["val_accuracy"][0])


def regularised():
    return layers.Dense(4, kernel_regularizer="l2")


def test_interim_results_can_be_continued(trainer, train, classifier, monkeypatch):
    monkeypatch.setattr(training, "INTERIM_SECONDS", 0)
    learning = trainer(classifier())
    *interim, last = learning(Job(0, {}, range(3)))
    assert [(each.interim, each.finished, len(each.logs["loss"])) for each in interim] == [
        (True, False, 1),
        (True, False, 2),
    ]
    assert not last.interim and train(learning, after=interim[0]).logs == last.logs


def test_it_pauses_when_time_is_up(trainer, train, classifier):
    result = train(trainer(classifier()), seconds_left=0)
    assert len(result.logs["loss"]) == 1 and not result.finished and result.state


def test_patience_and_decay_survive_a_pause(trainer, train, classifier):
    rates = []
    spy = keras.callbacks.LambdaCallback(on_epoch_end=lambda epoch, logs: logs.update(val_loss=1.0 + epoch))

    class Rates(keras.callbacks.Callback):
        def on_epoch_begin(self, epoch, logs=None):
            rates.append(float(self.model.optimizer.learning_rate.numpy()))

    rules = {"epochs": 20, "patience": 5, "plateau_patience": 2, "plateau_factor": 0.5}
    stuck = trainer(classifier(optimizer="sgd"), fit_options={"callbacks": [spy, Rates()]}, **rules)
    result = train(stuck, 20, after=train(stuck, 3))
    assert result.finished and len(result.logs["loss"]) == 6
    assert rates == pytest.approx([0.01, 0.01, 0.01, 0.005, 0.005, 0.0025])


def test_keras_callbacks_keep_their_count_across_a_pause(trainer, train, classifier):
    callbacks = [
        keras.callbacks.ReduceLROnPlateau(patience=2, min_delta=10, factor=0.5),
        keras.callbacks.EarlyStopping(patience=4, min_delta=10),
    ]
    stuck = trainer(classifier(optimizer="sgd"), fit_options={"callbacks": callbacks}, epochs=20)
    result = train(stuck, 20, after=train(stuck, 2))
    assert result.finished
    assert result.logs["learning_rate"] == pytest.approx([0.01, 0.01, 0.01, 0.005, 0.005])


def test_a_callback_between_batches_sees_them_all_and_changes_no_result(trainer, train, classifier):
    events = []

    class Watcher(keras.callbacks.Callback):
        def on_train_begin(self, logs=None):
            events.append("begin")

        def on_train_batch_end(self, batch, logs=None):
            events.append(batch)

        def on_train_end(self, logs=None):
            events.append("end")

    watched = train(trainer(classifier(), fit_options={"callbacks": [Watcher()]}, epochs=2), 2)
    assert events == ["begin", 0, 1, 2, 0, 1, 2, "end"]
    assert watched.logs["val_loss"] == pytest.approx(
        train(trainer(classifier()), 2).logs["val_loss"], rel=1e-5
    )


def test_folds_and_repeats_give_their_mean_and_can_pause(trainer, train, classifier):
    seen = []
    spy = keras.callbacks.LambdaCallback(on_epoch_end=lambda epoch, logs: seen.append(logs["val_loss"]))
    crossed = trainer(
        classifier(optimizer="sgd"), fit_options={"callbacks": [spy]}, folds=2, repeats=2, epochs=2
    )
    whole = train(crossed, 2)
    assert len(set(seen[:4])) == 4
    assert whole.logs["val_loss"] == pytest.approx([np.mean(seen[:4]), np.mean(seen[4:])])
    assert train(crossed, 2, after=train(crossed, 1)).logs == whole.logs


def test_the_device_check_is_quiet_and_names_the_install_command(monkeypatch, capfd):
    monkeypatch.setattr(device, "_gpu_is_visible", lambda: True)
    monkeypatch.setattr(device.backend, "has_gpu", lambda: False)
    with pytest.warns(UserWarning, match=r'pip install "\.\[(jax-)?cuda\]"'):
        device.check_device()
    assert capfd.readouterr().err == ""
