"""The compiled epoch means what `fit` means."""

from dataclasses import replace

import keras
import numpy as np
import pytest
from keras import layers

from deap_hpo.datasets.dataset import Dataset, Split
from deap_hpo.objectives import Objective
from deap_hpo.training.backends import backend
from deap_hpo.training.epochs import CompiledEpochs, Residents, row_order
from deap_hpo.training.fit_call import FitCall
from deap_hpo.training.fit_epochs import FitEpochs
from deap_hpo.training.shapes import build_for_training

only_tensorflow = pytest.mark.skipif(keras.backend.backend() != "tensorflow", reason="about TensorFlow")


def regularised():
    return layers.Dense(8, "tanh", kernel_regularizer="l2", activity_regularizer="l1")


def call_for(data, **arguments):
    x, y, weights = data.train
    validation = tuple(data.validation)
    return FitCall.of(
        {"x": x, "y": y, "sample_weight": weights, "validation_data": validation, "epochs": 2} | arguments
    )


def assert_same_as_fit(build_model, data, engine=CompiledEpochs, **arguments):
    call = call_for(data, **arguments)
    ours, theirs = build_model(None), build_model(None)
    for model in (ours, theirs):
        build_for_training(model, data.train)
    theirs.set_weights(ours.get_weights())
    epochs = engine(ours, call, Residents(), 5) if engine is CompiledEpochs else engine(ours, call, 5)
    for epoch in range(2):
        logs = epochs.run(epoch)
        x, y, weights = data.train.take(row_order(call, 5, epoch))
        history = theirs.fit(
            x,
            y,
            sample_weight=weights,
            validation_data=tuple(data.validation),
            shuffle=False,
            verbose=0,
            **arguments,
        )
        assert logs.keys() == history.history.keys()
        # In the log of one output's loss, TensorFlow's `fit` counts the last batch as a single row.
        for name in logs.keys() - {"kind_loss", "size_loss", "val_kind_loss", "val_size_loss"}:
            assert logs[name] == pytest.approx(history.history[name][0], rel=1e-4), name
    for own, other in zip(ours.get_weights(), theirs.get_weights(), strict=True):
        np.testing.assert_allclose(own, other, atol=2e-5)
    return epochs


@pytest.mark.parametrize("xla", [False, True])
def test_same_weights_and_logs_as_fit(classifier, data, request, xla):
    if xla:
        request.getfixturevalue("always_xla")
    build_model = classifier(regularised, layers.BatchNormalization)
    epochs = assert_same_as_fit(build_model, data, class_weight={0: 1.0, 1: 3.0, 2: 0.5})
    if xla and keras.backend.backend() == "tensorflow":
        assert isinstance(epochs._train_steps._loop, backend.XlaSession)


@pytest.mark.parametrize("batch_size", [25, 100], ids=["whole batches", "one batch"])
def test_other_batch_sizes(classifier, data, always_xla, batch_size):
    assert_same_as_fit(classifier(optimizer="sgd"), data, batch_size=batch_size)


@pytest.mark.parametrize("case", ["layer", "operation", "through fit"])
def test_an_elastic_transform_leaves_each_image_with_its_label(trainer, train, classifier, case):
    def distortion():
        if case != "operation":
            return layers.RandomElasticTransform(factor=(1, 1), scale=(0.1, 0.1), value_range=(-9, 9))
        images = keras.Input((3, 2, 1))
        return keras.Model(images, keras.ops.image.elastic_transform(images, alpha=0.01, sigma=0.1, seed=0))

    build_model = classifier(
        lambda: layers.Reshape((3, 2, 1)),
        distortion,
        layers.Flatten,
        optimizer=lambda: keras.optimizers.Adam(0.3),
    )
    options = {"validation_steps": 1} if case == "through fit" else {}
    result = train(trainer(build_model, fit_options=options, epochs=4), until=4)
    assert result.logs["accuracy"][-1] > 0.7


@only_tensorflow
@pytest.mark.parametrize("kind", ["subclass", "lambda"])
def test_own_layers_see_the_size_of_each_batch(classifier, data, kind):
    sizes = set()

    def note(x):
        sizes.add(x.shape[0])
        return x

    class Noting(layers.Layer):
        def call(self, x):
            return note(x)

    model = classifier(Noting if kind == "subclass" else lambda: layers.Lambda(note))(None)
    build_for_training(model, data.train)
    sizes.clear()
    CompiledEpochs(model, call_for(data, batch_size=32), Residents(), 5).run(0)
    assert sizes == {32, 75 % 32, 41 % 32}


def test_the_way_through_fit_means_the_same(classifier, data):
    assert_same_as_fit(classifier(optimizer="sgd"), data, FitEpochs)


def test_named_inputs_and_outputs_with_sample_weights(data):
    def build_model(hp):
        inputs = {"left": keras.Input([2], name="left"), "right": keras.Input([4], name="right")}
        joined = layers.Concatenate()([inputs["left"], inputs["right"]])
        outputs = {
            "kind": layers.Dense(3, "softmax", name="kind")(joined),
            "size": layers.Dense(1, name="size")(joined),
        }
        model = keras.Model(inputs, outputs)
        losses = {"kind": "sparse_categorical_crossentropy", "size": "mse"}
        model.compile("sgd", losses, weighted_metrics={"kind": ["accuracy"], "size": ["mae"]})
        return model

    def named(split):
        x, y, _ = split
        return Split({"left": x[:, :2], "right": x[:, 2:]}, {"kind": y, "size": x.sum(axis=1)}, abs(x[:, 0]))

    logs = assert_same_as_fit(build_model, Dataset(named(data.train), named(data.validation))).run(2)
    assert logs["val_kind_loss"] + logs["val_size_loss"] == pytest.approx(logs["val_loss"], rel=1e-5)


@pytest.mark.parametrize(
    "kind",
    [
        lambda: [layers.Reshape((6, 1)), layers.Conv1D(2, 3), layers.MaxPool1D(), layers.Flatten()],
        pytest.param(lambda: [layers.Reshape((3, 2)), layers.LSTM(3)], marks=pytest.mark.slow),
    ],
    ids=["convolution", "recurrent"],
)
def test_other_kinds_of_layer(classifier, data, always_xla, kind):
    epochs = assert_same_as_fit(classifier(lambda: keras.Sequential(kind()), optimizer="sgd"), data)
    steps = epochs._train_steps
    in_an_xla_loop = steps._looped if hasattr(steps, "_looped") else steps._loop is not steps._plain_loop
    assert in_an_xla_loop == isinstance(kind()[1], layers.LSTM)


@only_tensorflow
def test_a_model_that_xla_cannot_compile_still_trains(classifier, data, always_xla):
    import tensorflow as tf

    def through_text(x):
        return tf.strings.to_number(tf.strings.as_string(x, precision=3))

    build_model = classifier(lambda: layers.Lambda(through_text, output_shape=(6,)), optimizer="sgd")
    steps = assert_same_as_fit(build_model, data)._train_steps
    assert steps._loop is steps._plain_loop


@only_tensorflow
def test_text_with_a_vocabulary(trainer, train, classifier, always_xla):
    words = ["red", "green", "blue"]
    y = np.arange(60) % 3
    split = Split(np.array([f"so {words[kind]}" for kind in y], object), y)
    build_model = classifier(
        lambda: layers.TextVectorization(vocabulary=words, output_mode="multi_hot"),
        optimizer=lambda: keras.optimizers.Adam(0.3),
    )
    assert max(train(trainer(build_model, Dataset(split, split))).logs["val_accuracy"]) == 1


@only_tensorflow
def test_a_train_step_of_its_own_with_no_call_and_two_optimizers(trainer, train, data):
    import tensorflow as tf

    class Autoencoder(keras.Model):
        def __init__(self, **kwargs):
            super().__init__(**kwargs)
            self.halves = [keras.Sequential([keras.Input([a]), layers.Dense(b)]) for a, b in [(6, 4), (4, 6)]]
            self.second_optimizer = keras.optimizers.Adam(0.05)

        def test_step(self, x):
            return {"error": tf.reduce_mean((self.halves[1](self.halves[0](x)) - x) ** 2)}

        def train_step(self, x):
            with tf.GradientTape(persistent=True) as tape:
                logs = self.test_step(x)
            for half, optimizer in zip(self.halves, [self.optimizer, self.second_optimizer], strict=True):
                optimizer.apply(tape.gradient(logs["error"], half.weights), half.weights)
            return logs

    def build_model(hp):
        model = Autoencoder()
        model.compile(keras.optimizers.Adam(0.05))
        return model

    unlabelled = replace(data, train=Split(data.train.x), validation=Split(data.validation.x))
    own, objective = trainer(build_model, unlabelled, epochs=4), Objective("val_error", "min")
    whole = train(own, 4, objective=objective)
    assert whole.logs["val_error"][-1] < whole.logs["val_error"][0]
    assert train(own, 4, after=train(own, 2, objective=objective), objective=objective).logs == whole.logs


@only_tensorflow
@pytest.mark.parametrize("dtype", ["float32", "uint8", "int64"])
def test_aligned_data_is_not_copied(dtype):
    memory = np.zeros(1000, np.uint8)
    start = -memory.ctypes.data % 64
    aligned, shifted = (memory[at : at + 320].view(dtype).reshape(-1, 2) for at in (start, start + 8))
    shared, *copies = (Residents().of(Split(array)) for array in (aligned, shifted, aligned[:, :1]))
    memory[:] = 1
    np.testing.assert_array_equal(keras.ops.take(keras.tree.flatten(shared)[0], [0, 3], 0), aligned[[0, 3]])
    assert not any(np.any(copy) for copy in copies)


@pytest.mark.skipif(keras.backend.backend() != "jax", reason="about JAX")
@pytest.mark.parametrize(("options", "compiled"), [({}, True), ({"jit_compile": False}, False)])
def test_distortions_of_images_are_compiled_unless_the_user_objects(classifier, options, compiled):
    with backend.around_a_task():
        model = classifier(lambda: layers.RandomZoom(0.1), layers.Flatten, **options)(None)
    assert backend.can_compile(model) is compiled
