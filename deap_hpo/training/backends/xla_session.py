"""Runs an XLA-compiled function in a TensorFlow session of its own.

TensorFlow keeps each program that it compiles for as long as its devices live. On the CPU that is ten
megabytes and hundreds of memory maps for every model, and a process may have only 65,530 maps. A session
has its own devices, so its programs go when it does.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf


class XlaSession:
    """Calls `function(arrays, batches)` for its effect on variables, which are copied in and out."""

    def __init__(self, function: Callable[..., None]) -> None:
        self._function = function
        self._session: tf.compat.v1.Session | None = None

    def __call__(self, arrays: list[tf.Tensor], batches: np.ndarray) -> None:
        if self._session is None:
            self._session = self._open(arrays, batches)
        values = [variable.numpy() for variable in self._variables]
        self._session.run(self._load, dict(zip(self._initial, values, strict=True)))
        views = [np.asarray(memoryview(array)) for array in arrays]  # `numpy()` would copy the data
        self._session.run(self._done, dict(zip(self._arguments, [*views, batches], strict=True)))
        for variable, value in zip(self._variables, self._session.run(self._final), strict=True):
            variable.assign(value, read_value=False)

    def _open(self, arrays: list[tf.Tensor], batches: np.ndarray) -> tf.compat.v1.Session:
        @tf.function(autograph=False)
        def call(arrays: list[tf.Tensor], batches: tf.Tensor) -> tf.Tensor:
            self._function(arrays, batches)
            return tf.constant(True)  # a function's output waits for its effects

        traced = call.get_concrete_function(arrays, batches)
        self._variables = list(traced.variables)
        with tf.Graph().as_default() as graph:
            self._arguments = [_placeholder(array) for array in [*arrays, batches]]
            self._initial = [_placeholder(variable) for variable in self._variables]
            twins = [tf.Variable(value) for value in self._initial]
            handles = {id(own.handle): twin.handle for own, twin in zip(self._variables, twins, strict=True)}
            captured = [
                handles[id(tensor)] if tensor.dtype == tf.resource else tf.constant(tensor.numpy())
                for tensor in traced.captured_inputs
            ]
            inputs = zip(traced.inputs, [*self._arguments, *captured], strict=True)
            self._done = tf.graph_util.import_graph_def(
                traced.graph.as_graph_def(),
                input_map={formal.name: actual for formal, actual in inputs},
                return_elements=[traced.outputs[0].name],
            )
            self._load = [twin.initializer for twin in twins]
            self._final = [twin.read_value() for twin in twins]
        config = tf.compat.v1.ConfigProto()
        config.graph_options.rewrite_options.disable_meta_optimizer = True  # XLA does that work itself
        return tf.compat.v1.Session(graph=graph, config=config)


def _placeholder(like: Any) -> tf.Tensor:
    return tf.compat.v1.placeholder(like.dtype, like.shape)
