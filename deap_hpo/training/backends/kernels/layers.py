"""Layers, losses and metrics that spend their time on passes over memory."""

from typing import Any

import keras
import tensorflow as tf
from tensorflow.python.eager import record

MANY_CLASSES = 100  # with fewer, TensorFlow's one slow kernel beats several quick ones
VECTOR = 8  # channels that do not fill whole vectors get a kernel that is slower than Keras


def batch_normalization(layer: Any, inputs: Any, training: Any = None, mask: Any = None) -> Any:
    if training is not True or mask is not None or not _is_ordinary(layer):
        return NotImplemented
    if not _is_float32(inputs) or inputs.shape[-1] % VECTOR:
        return NotImplemented
    images = inputs if inputs.shape.rank == 4 else tf.reshape(inputs, [1, -1, 1, inputs.shape[-1]])
    outputs, mean, variance, *_ = tf.raw_ops.FusedBatchNormV3(
        x=images,
        scale=layer.gamma.value,
        offset=layer.beta.value,
        mean=[],
        variance=[],
        epsilon=layer.epsilon,
    )
    count = tf.cast(tf.size(inputs) // inputs.shape[-1], tf.float32)
    variance *= (count - 1) / count  # the kernel reports a sample's variance, and Keras keeps the batch's
    for moving, latest in ((layer.moving_mean, mean), (layer.moving_variance, variance)):
        moving.assign(moving.value * layer.momentum + latest * (1 - layer.momentum))
    return tf.ensure_shape(tf.reshape(outputs, tf.shape(inputs)), inputs.shape)


def sparse_cross_entropy(labels: Any, logits: Any, name: str | None = None) -> Any:
    if not _is_float32(logits) or logits.shape.rank != 2 or (logits.shape[1] or 0) < MANY_CLASSES:
        return NotImplemented
    places = tf.stack([tf.range(tf.shape(logits)[0]), tf.cast(labels, tf.int32)], 1)
    chances = tf.nn.softmax(logits)
    with record.stop_recording():
        # The likeliest class gives the normaliser, since its chance cannot underflow.
        normaliser = tf.reduce_max(logits, 1) - tf.math.log(tf.reduce_max(chances, 1))
        losses = normaliser - tf.gather_nd(logits, places)

    def gradient(upstream: tf.Tensor) -> list[tf.Tensor]:
        upstream = tf.convert_to_tensor(upstream)  # it is sparse if a loss picks some of the rows
        return [tf.tensor_scatter_nd_sub(chances * upstream[:, None], places, upstream)]

    # `tf.custom_gradient` would put each model's graph in a global registry, for good.
    record.record_operation("SparseCrossEntropy", [losses], [logits], gradient)
    return losses


def argmax(x: Any, axis: int | None = None, keepdims: bool = False) -> Any:
    """Keras makes five more passes, in order to rank -0.0 below 0.0."""
    if axis is None or keepdims or not _is_float32(x):
        return NotImplemented
    return tf.argmax(x, axis, tf.int32)


def _is_ordinary(layer: Any) -> bool:
    stock = type(layer) is keras.layers.BatchNormalization and layer.dtype == "float32" and layer.axis == -1
    special = layer.synchronized or getattr(layer, "renorm", False)
    return stock and not special and layer.trainable and layer.scale and layer.center


def _is_float32(x: Any) -> bool:
    return isinstance(x, tf.Tensor) and x.dtype == tf.float32
