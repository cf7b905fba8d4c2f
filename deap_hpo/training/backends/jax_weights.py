"""Makes a model's first weights on JAX without compiling a program for each shape.

That takes a quarter of a second a layer, and a search meets new shapes all the time. JAX draws a number
from its place in the flattened array, so the start of a longer draw holds the very same weights.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import jax
import keras
import numpy as np
from keras.src.initializers import constant_initializers, random_initializers

SHORTEST, LONGEST = 2**17, 2**24  # draws; beyond, a weight is worth a program of its own


@contextmanager
def shared_initialisers() -> Iterator[None]:
    random, ops = random_initializers.random, constant_initializers.ops
    draws = {
        name: partial(_drawn, getattr(random, name)) for name in ("uniform", "normal", "truncated_normal")
    }
    fills = {name: partial(_filled, getattr(np, name)) for name in ("zeros", "ones")}
    with (
        patch.object(random_initializers, "random", SimpleNamespace(**vars(random) | draws)),
        patch.object(constant_initializers, "ops", SimpleNamespace(**vars(ops) | fills)),
    ):
        yield


def _drawn(draw: Callable[..., Any], shape: Any, *args: Any, **kwargs: Any) -> Any:
    size, length = math.prod(shape), SHORTEST
    while length < size:
        length *= 4
    if length > LONGEST:
        return draw(shape, *args, **kwargs)
    numbers = draw((length,), *args, **kwargs)
    traced = isinstance(numbers, jax.core.Tracer)
    return jax.numpy.array((numbers if traced else np.asarray(numbers))[:size].reshape(shape))


def _filled(fill: Callable[..., np.ndarray], shape: Any, dtype: Any = None) -> Any:
    return keras.ops.convert_to_tensor(fill(shape, dtype or keras.config.floatx()))
