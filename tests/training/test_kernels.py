"""The fused kernels compute what Keras does."""

from contextlib import nullcontext

import keras
import numpy as np
import pytest
from keras import layers, optimizers

if keras.backend.backend() != "tensorflow":
    pytest.skip("about TensorFlow", allow_module_level=True)

import tensorflow as tf

from deap_hpo.training.backends.kernels import fused_kernels

CLASSES = 120


def stepped(build_model, fused, shape=(4, 4, 2), rows=9):
    """The logs and all variables after three steps, and the kinds of operation that a step has."""
    rng = np.random.default_rng(0)
    keras.utils.set_random_seed(0)
    with fused_kernels() if fused else nullcontext():
        model = build_model()
        model.build((None, *shape))
        model.optimizer.build(model.trainable_variables)
        step = tf.function(model.train_step, autograph=False)
        for _ in range(3):
            batch = rng.random((rows, *shape), np.float32), rng.integers(CLASSES, size=rows), rng.random(rows)
            logs = step(batch)
    operations = {each.type for each in step.get_concrete_function(batch).graph.get_operations()}
    return [*logs.values(), *model.variables, *model.optimizer.variables], operations


def operations_if_same(build_model, **sizes):
    (ours, operations), (theirs, _) = (stepped(build_model, fused, **sizes) for fused in (True, False))
    for own, other in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(own, other, rtol=1e-3, atol=2e-6)
    return operations


def network(optimizer, *body, **options):
    model = keras.Sequential([*body, layers.Flatten(), layers.Dense(CLASSES, "softmax")])
    model.compile(optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"], **options)
    return model


@pytest.mark.parametrize(
    ("rule", "kernel"),
    [
        (lambda: optimizers.AdamW(0.01, 0.1, beta_1=0.8, clipnorm=0.5), "ResourceApplyAdam"),
        (lambda: optimizers.Adam(optimizers.schedules.CosineDecay(0.01, 4)), "ResourceApplyAdam"),
        (lambda: optimizers.Adam(gradient_accumulation_steps=2), None),  # inside a condition
        (lambda: optimizers.Adam(amsgrad=True), None),
        (lambda: optimizers.RMSprop(), "ResourceApplyRMSProp"),
        (lambda: optimizers.RMSprop(momentum=0.5, rho=0.8), "ResourceApplyRMSProp"),
        (lambda: optimizers.RMSprop(centered=True), None),
        (lambda: optimizers.SGD(0.1), "ResourceApplyGradientDescent"),
        (lambda: optimizers.SGD(0.1, 0.9, nesterov=True), "ResourceApplyKerasMomentum"),
    ],
)
def test_update_rules_and_the_loss(rule, kernel):
    operations = operations_if_same(lambda: network(rule()))
    assert [name for name in operations if name.startswith("ResourceApply")] == [kernel] * bool(kernel)
    assert "SparseSoftmaxCrossEntropyWithLogits" not in operations


@pytest.mark.parametrize(
    ("options", "sizes", "fused"),
    [
        ({}, {}, True),
        ({"epsilon": 1e-6}, {"shape": (5, 3)}, True),
        ({}, {"shape": (3,), "rows": 1}, True),
        ({"axis": 1}, {}, False),
        ({"trainable": False}, {}, False),
    ],
    ids=["images", "sequences", "one row", "another axis", "frozen"],
)
def test_batch_normalization(options, sizes, fused):
    def build_model():
        return network("sgd", layers.Dense(8), layers.BatchNormalization(momentum=0.5, **options))

    assert ("FusedBatchNormV3" in operations_if_same(build_model, **sizes)) == fused


def test_an_embedding_keeps_its_sparse_update():
    operations_if_same(lambda: network("adam", layers.Rescaling(3), layers.Embedding(4, 2)), shape=(5,))


def test_the_loss_of_extreme_logits_and_its_second_derivative():
    logits = tf.constant(np.random.default_rng(0).normal(size=(3, CLASSES)) * [[1], [10], [1e4]], tf.float32)

    def derivatives():
        with tf.GradientTape() as outer:
            outer.watch(logits)
            with tf.GradientTape() as inner:
                inner.watch(logits)
                loss = tf.nn.sparse_softmax_cross_entropy_with_logits([5, 0, CLASSES - 1], logits)
            first = inner.gradient(loss, logits)
            penalty = tf.reduce_sum(first**2)
        return loss, first, outer.gradient(penalty, logits)

    with fused_kernels():
        ours = tf.function(derivatives, autograph=False)()
    for own, other in zip(ours, derivatives(), strict=True):
        np.testing.assert_allclose(own, other, rtol=1e-4, atol=1e-6)


def test_the_gradient_through_a_function_of_its_own():
    logits = tf.Variable(np.random.default_rng(0).normal(size=(2, CLASSES)), dtype=tf.float32)

    def gradient(wrap):
        loss = wrap(lambda: tf.nn.sparse_softmax_cross_entropy_with_logits([5, 0], logits + 0))
        with tf.GradientTape() as tape:
            losses = loss()
        return tape.gradient(losses, logits)

    with fused_kernels():
        ours = gradient(lambda loss: tf.function(loss, autograph=False))
    np.testing.assert_allclose(ours, gradient(lambda loss: loss), atol=1e-6)


@pytest.mark.parametrize("label", [-1, CLASSES])
def test_a_label_out_of_range_is_still_an_error(label):
    loss = tf.function(keras.losses.sparse_categorical_crossentropy)
    with fused_kernels(), pytest.raises(tf.errors.InvalidArgumentError):
        loss(tf.constant([label]), tf.ones([1, CLASSES]))


def test_fit_works_with_and_without_xla():
    x, y = np.ones((4, 8), np.float32), np.arange(4)
    for compiled in (False, True):
        with fused_kernels():
            model = network("rmsprop", layers.BatchNormalization(), jit_compile=compiled)
            first, last = model.fit(x, y, epochs=2, verbose=0).history["loss"]
        assert last < first


def test_subclasses_keep_their_own_ways():
    class Halved(optimizers.SGD):
        def update_step(self, gradient, variable, learning_rate):
            super().update_step(gradient, variable, learning_rate=learning_rate / 2)

    class Uncentred(layers.BatchNormalization):
        def _moments(self, inputs, mask):
            return tuple(moment + 1 for moment in super()._moments(inputs, mask))

    operations_if_same(lambda: network(Halved(), layers.Dense(8), Uncentred()))


def test_a_loss_that_picks_its_hardest_rows():
    def hardest(labels, chances):
        losses = keras.losses.sparse_categorical_crossentropy(labels, chances)
        return tf.reduce_mean(tf.gather(losses, tf.argsort(losses)[-2:]))

    def build_model():
        model = network("sgd")
        model.compile("sgd", hardest)
        return model

    operations_if_same(build_model)
