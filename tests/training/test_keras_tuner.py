"""The same code runs under KerasTuner and under `dh.tune`, and both find the same parameters."""

import keras
import numpy as np
import pytest
from keras import layers

import deap_hpo as dh

kt = pytest.importorskip("keras_tuner")
pytestmark = pytest.mark.slow

X = np.random.default_rng(0).normal(size=(40, 6, 6, 1)).astype("float32")
Y = np.arange(40) % 2


def compiled(*hidden, optimizer="sgd"):
    model = keras.Sequential([*hidden, layers.Flatten(), layers.Dense(2, "softmax")])
    model.compile(optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"])
    return model


def each_kind_of_parameter(hp):
    dense = layers.Dense(
        hp.Int("units", min_value=2, max_value=8, step=2), hp.Choice("activation", ["relu", "tanh"])
    )
    dropout = [layers.Dropout(hp.Fixed("rate", 0.25))] if hp.Boolean("dropout", default=True) else []
    return compiled(
        dense, *dropout, optimizer=keras.optimizers.SGD(hp.Float("lr", 1e-4, 1e-2, sampling="log"))
    )


def a_loop_whose_length_is_tuned(hp):
    return compiled(
        *(layers.Dense(hp.Int(f"units_{n}", 2, 4)) for n in range(hp.Int("depth", 1, 2, default=2)))
    )


def conditional_scopes(hp):
    kind = hp.Choice("kind", ["dense", "convolution"])
    with hp.conditional_scope("kind", ["dense"]):
        units = hp.Int("units", 2, 4)
    filters = hp.Int("filters", 1, 3, parent_name="kind", parent_values=["convolution"])
    return compiled(layers.Dense(units) if kind == "dense" else layers.Conv2D(filters, 3))


def name_scopes_and_lookups(hp):
    hidden = []
    for block in ("first", "second"):
        with hp.name_scope(block):
            hp.Int("units", 2, 4)
            hidden.append(layers.Dense(hp.get("units")))
    assert "first/units" in hp and hp["second/units"] == hp.values["second/units"]
    return compiled(*hidden)


def a_rejected_corner(hp):
    if hp.Int("units", 1, 20) == 20:
        raise kt.errors.FailedTrialError("Too wide.")
    return compiled(layers.Dense(hp.get("units")))


class TunedTraining(kt.HyperModel):
    def build(self, hp):
        return compiled(layers.Dense(hp.Int("units", 2, 4)))

    def fit(self, hp, model, *args, **kwargs):
        return model.fit(
            *args, batch_size=hp.Choice("batch_size", [8, 16]), shuffle=hp.Boolean("shuffle"), **kwargs
        )


class FrozenBase(kt.HyperModel):
    class Base(kt.HyperModel):
        def build(self, hp):
            return layers.Dense(hp.Int("base_units", 2, 4))

    def build(self, hp):
        return compiled(self.Base(tunable=False).build(hp), layers.Dense(hp.Int("units", 2, 4)))


class HandWrittenLoop(kt.HyperModel):
    def build(self, hp):
        return keras.Sequential(
            [keras.Input(X.shape[1:]), layers.Flatten(), layers.Dense(hp.Int("units", 2, 4))]
        )

    def fit(self, hp, model, x, y, validation_data, callbacks=None, **kwargs):
        import tensorflow as tf

        optimizer = keras.optimizers.SGD(hp.Float("lr", 0.01, 0.1))
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)

        @tf.function
        def step():
            with tf.GradientTape() as tape:
                value = loss(y, model(x))
            optimizer.apply_gradients(zip(tape.gradient(value, model.weights), model.weights, strict=True))

        scores = []
        for epoch in range(2):
            step()
            scores.append(float(loss(validation_data[1], model(validation_data[0]))))
            for callback in callbacks:
                callback.set_model(model)
                callback.on_epoch_end(epoch, logs={"val_loss": scores[-1]})
        return min(scores)


def declared_beforehand():
    hp = kt.HyperParameters()
    hp.Choice("kind", ["dense", "convolution"])
    with hp.conditional_scope("kind", ["dense"]):
        hp.Int("units", 5, 7)
    return {"hyperparameters": hp}


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (each_kind_of_parameter, {}),
        (a_loop_whose_length_is_tuned, {}),
        (conditional_scopes, {}),
        (conditional_scopes, declared_beforehand()),
        (name_scopes_and_lookups, {}),
        (a_rejected_corner, {}),
        (TunedTraining(), {}),
        (FrozenBase(), {}),
        (HandWrittenLoop(), {}),
    ],
    ids=lambda value: getattr(value, "__name__", type(value).__name__),
)
def test_both_find_the_same_parameters(model, options, tmp_path, trainer):
    fitting = {"validation_data": (X, Y), "epochs": 1}
    run = dh.tune(
        model, X, Y, objective="val_loss", trials=2, workers=0, out=tmp_path / "ours", **fitting, **options
    )
    tuner = kt.RandomSearch(model, "val_loss", max_trials=2, seed=1, directory=tmp_path, **options)
    tuner.search(X, Y, verbose=0, **fitting)

    theirs = tuner.oracle.get_space().space
    assert set(run.space) == {parameter.name for parameter in theirs}
    for parameter in theirs:
        if isinstance(parameter, kt.engine.hyperparameters.Int | kt.engine.hyperparameters.Float):
            ours = run.space[parameter.name]
            assert (ours.low, ours.high) == (parameter.min_value, parameter.max_value)
    assert all(trial.score is not None for trial in run.trials) and len(run.trials) == 2
    assert tuner.oracle.get_best_trials()[0].status == "COMPLETED"
