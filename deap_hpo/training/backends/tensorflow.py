"""Runs a model's own steps over many batches in one call, on TensorFlow."""

import logging
import re
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

GPU_EXTRA = "cuda"

# Inside an XLA loop on the CPU, these run many times slower than TensorFlow's own kernels.
_SLOW_UNDER_XLA = re.compile(r"Conv[23]D|DepthwiseConv|Pool")
# XLA ignores the seeds of these, so a training would not repeat.
_UNSEEDED_UNDER_XLA = re.compile(r"^(Random|TruncatedNormal|Multinomial)")

# Every model is traced anew on purpose.
tf.get_logger().addFilter(lambda record: "retracing" not in record.getMessage())
tf.get_logger().setLevel(logging.WARNING)


def has_gpu() -> bool:
    return bool(tf.config.get_visible_devices("GPU"))


def resident(array: np.ndarray) -> Any:
    return tf.identity(array)  # a constant alone would stay in the host's memory


def can_compile(model: keras.Model) -> bool:
    return not model.run_eagerly


def forget_programs() -> None:
    """Nothing is left to do after `clear_session`."""


class Steps:
    """The train or test step of one model on one split. It is traced once, for batches of any size."""

    def __init__(self, model: keras.Model, data: Any, training: bool) -> None:
        self._arrays = keras.tree.flatten(data)
        own_step = model.train_step if training else model.test_step

        def step(arrays: list[Any], rows: Any) -> Any:
            return own_step(keras.tree.pack_sequence_as(data, [tf.gather(array, rows) for array in arrays]))

        def loop(arrays: list[Any], batches: Any) -> None:
            def advance(index: Any) -> Any:
                self._step(arrays, batches[index])
                return [index + 1]

            tf.while_loop(lambda index: index < tf.shape(batches)[0], advance, [0], parallel_iterations=1)

        traced = tf.function(step, autograph=False)
        self._step = traced.get_concrete_function(self._arrays, tf.TensorSpec([None], tf.int64))
        self._plain_loop: Callable[..., None] = tf.function(loop, autograph=False)
        self._loop = self._plain_loop
        if _suits_xla(model, self._step.graph):
            self._loop = tf.function(loop, autograph=False, jit_compile=True)

    def __call__(self, batches: np.ndarray, last: np.ndarray) -> dict[str, Any]:
        """Step through equal batches of row numbers, then the last one, whose logs are returned."""
        if len(batches):
            try:
                self._loop(self._arrays, batches)
            except (tf.errors.InvalidArgumentError, tf.errors.UnimplementedError):
                if self._loop is self._plain_loop:
                    raise
                self._loop = self._plain_loop  # XLA refused to compile it, so no step has run
                self._loop(self._arrays, batches)
        # Compiling again for the size of this one batch would cost more than it could ever save.
        return self._step(self._arrays, tf.constant(last))


def _suits_xla(model: keras.Model, graph: tf.Graph) -> bool:
    definition = graph.as_graph_def()
    nodes = [*definition.node, *(node for inner in definition.library.function for node in inner.node_def)]
    operations = {node.op for node in nodes}
    if any(map(_UNSEEDED_UNDER_XLA.search, operations)):
        return False
    if has_gpu():
        return bool(model.jit_compile)
    return not any(map(_SLOW_UNDER_XLA.search, operations))
