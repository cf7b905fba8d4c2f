"""Runs a model's own steps over many batches in one call, on TensorFlow."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any
from unittest.mock import patch

import keras
import numpy as np
import tensorflow as tf
from keras.src.backend.tensorflow.trainer import TFEpochIterator
from keras.src.trainers.trainer import model_supports_jit

from deap_hpo.training.backends.kernels import fused_kernels
from deap_hpo.training.backends.xla_session import XlaSession

GPU_EXTRA = "cuda"
ALIGNMENT = 64  # bytes; a tensor at any other address would crash a kernel

# On the CPU, XLA takes two seconds to compile a step, and then gains only on the many small operations of a
# recurrent layer. That pays from about this many steps.
XLA_PAYS_FROM = 1500
_QUICK_UNDER_XLA = re.compile(r"While$")
# Inside an XLA loop on the CPU, convolutions, pooling and dropout's random numbers are many times slower.
_SLOW_UNDER_XLA = re.compile(r"Conv$|Conv[23]D|DepthwiseConv|Pool|StatelessRandom")
# XLA ignores the seeds of these, so a training would not repeat.
_UNSEEDED_UNDER_XLA = re.compile(r"^(Random|TruncatedNormal|Multinomial)")

# Every model is traced anew on purpose.
tf.get_logger().addFilter(lambda record: "retracing" not in record.getMessage())


def has_gpu() -> bool:
    return bool(tf.config.get_visible_devices("GPU"))


def stacks() -> bool:
    """The batched program is written in JAX."""
    return False


def resident(array: np.ndarray) -> Any:
    """On the CPU, use the array where it lies if TensorFlow can, so that a host's workers share the data."""
    usable = array.flags.carray and array.ctypes.data % ALIGNMENT == 0 and array.dtype.kind in "iuf"
    if usable and array.dtype.isnative and array.size and not has_gpu():
        return tf.experimental.dlpack.from_dlpack(array.__dlpack__())
    return tf.identity(array)  # a constant alone would stay in the host's memory


def seed(value: int) -> None:
    tf.random.set_seed(value)


def can_compile(model: keras.Model) -> bool:
    return not model.run_eagerly


@contextmanager
def around_a_task() -> Iterator[None]:
    """On the CPU, use fused kernels, and not the graph optimiser, which keeps megabytes of every model."""
    if has_gpu():
        yield
        return
    before = tf.config.optimizer.get_experimental_options()["disable_meta_optimizer"]
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    try:
        with fused_kernels(), _untuned_pipelines():
            yield
    finally:
        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": before})


def _untuned_pipelines() -> AbstractContextManager[object]:
    """On one core `tf.data` has nothing to tune, yet each epoch of `fit` would wait 0.1 s for its tuner."""
    if os.environ.get("TF_NUM_INTRAOP_THREADS") != "1":
        return nullcontext()
    options, original = tf.data.Options(), TFEpochIterator._get_iterator
    options.autotune.enabled = False

    def untuned(iterator: TFEpochIterator) -> Any:
        batches = original(iterator)
        return batches.with_options(options) if isinstance(batches, tf.data.Dataset) else batches

    return patch.object(TFEpochIterator, "_get_iterator", untuned)


class Steps:
    """The train or test step of one model on one split, which it will pass over `epochs` times."""

    def __init__(self, model: keras.Model, data: Any, training: bool, batch_size: int, epochs: int) -> None:
        self._arrays = keras.tree.flatten(data)
        own_step = model.train_step if training else model.test_step

        def step(arrays: list[Any], rows: Any) -> Any:
            return own_step(keras.tree.pack_sequence_as(data, [tf.gather(array, rows) for array in arrays]))

        # One trace can serve the last, smaller batch too. XLA gets its own, as it needs sizes that are known.
        count = len(self._arrays[0])
        size = None if count % batch_size and _ignores_batch_size(model) else min(batch_size, count)
        self._step = tf.function(step, autograph=False)
        traced = self._step.get_concrete_function(self._arrays, tf.TensorSpec([size], tf.int64))
        self._plain_loop = self._loop = tf.function(partial(_loop, self._step), autograph=False)
        if _suits_xla(model, traced, steps=count * epochs // batch_size):
            self._loop = _compiled(partial(_loop, step))

    def __call__(self, batches: np.ndarray, last: np.ndarray) -> dict[str, Any]:
        """Step through equal batches of row numbers, then the last one, whose logs are returned."""
        if len(batches):
            try:
                self._loop(self._arrays, batches)
            except tf.errors.InvalidArgumentError, tf.errors.UnimplementedError:
                if self._loop is self._plain_loop:
                    raise
                self._loop = self._plain_loop  # XLA refused to compile it, so no step has run
                self._loop(self._arrays, batches)
        # Compiling again for the size of this one batch would cost more than it could ever save.
        return self._step(self._arrays, tf.constant(last))


def _loop(step: Callable[..., Any], arrays: list[Any], batches: Any) -> None:
    def advance(index: Any) -> Any:
        step(arrays, batches[index])
        return [index + 1]

    tf.while_loop(lambda index: index < batches.shape[0], advance, [0], parallel_iterations=1)


def _ignores_batch_size(model: keras.Model) -> bool:
    """Whether a step means the same when it is traced without the size of its batch."""
    # With several outputs, Keras weights the log of each loss by the size that it sees when tracing.
    loss = model._compile_loss
    if loss is None or not loss.built or loss.metrics:
        return False
    # Users' code may read the size too, and without it the elastic transform copies a batch's first image.
    reading = (keras.layers.Lambda, keras.layers.RandomElasticTransform, keras.src.ops.image.ElasticTransform)
    parts = model._flatten_layers()
    parts += [part for graph in parts if isinstance(graph, keras.Function) for part in graph.operations]
    return all(type(part).__module__.startswith("keras.") and not isinstance(part, reading) for part in parts)


def _compiled(loop: Callable[..., None]) -> Callable[..., None]:
    compiled = tf.function(loop, autograph=False, jit_compile=True)
    return compiled if has_gpu() else XlaSession(compiled)


def _suits_xla(model: keras.Model, step: Any, steps: int) -> bool:
    graph = step.graph.as_graph_def()
    nodes = [*graph.node, *(node for inner in graph.library.function for node in inner.node_def)]
    operations = {node.op for node in nodes}
    has_tables = sum(tensor.dtype == tf.resource for tensor in step.captured_inputs) > len(step.variables)
    has_text = any(tensor.dtype == tf.string for tensor in step.inputs)
    if has_tables or has_text or any(map(_UNSEEDED_UNDER_XLA.search, operations)):
        return False
    if has_gpu():
        return bool(model.jit_compile)
    pays = steps >= XLA_PAYS_FROM and any(map(_QUICK_UNDER_XLA.search, operations))
    return pays and model_supports_jit(model) and not any(map(_SLOW_UNDER_XLA.search, operations))
