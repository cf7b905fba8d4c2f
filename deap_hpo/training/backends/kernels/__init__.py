"""Quicker ways for TensorFlow to compute, on the CPU, what Keras asks for.

Keras writes an update rule or a normalisation as dozens of small operations, and counts on a compiler to
fuse them. Compiling takes longer than many a trial. TensorFlow has fused kernels for the same formulas, so
these stand in while a step is traced. Each agrees with Keras within rounding, and leaves to it any case
that it does not cover.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import Any
from unittest.mock import patch

import keras
import tensorflow as tf

from deap_hpo.training.backends.kernels import layers, updates

STAND_INS: list[tuple[Any, str, Callable[..., Any]]] = [
    (keras.optimizers.Adam, "update_step", updates.adam),
    (keras.optimizers.RMSprop, "update_step", updates.rmsprop),
    (keras.optimizers.SGD, "update_step", updates.sgd),
    (keras.layers.BatchNormalization, "call", layers.batch_normalization),
    (tf.nn, "sparse_softmax_cross_entropy_with_logits", layers.sparse_cross_entropy),
    (keras.src.ops, "argmax", layers.argmax),
]


@contextmanager
def fused_kernels() -> Iterator[None]:
    with ExitStack() as stack:
        for owner, name, stand_in in STAND_INS:
            stack.enter_context(patch.object(owner, name, _preferring(stand_in, getattr(owner, name))))
        yield


def _preferring(stand_in: Callable[..., Any], original: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(original)  # Keras reads the signature of a layer's `call`
    def either(*args: Any, **kwargs: Any) -> Any:
        result = stand_in(*args, **kwargs) if _tracing_a_plain_graph() else NotImplemented
        return original(*args, **kwargs) if result is NotImplemented else result

    return tf.autograph.experimental.do_not_convert(either)


def _tracing_a_plain_graph() -> bool:
    compiled = tf.__internal__.get_enclosing_xla_context() is not None
    return tf.inside_function() and not compiled and not tf.distribute.has_strategy()
