"""Runs a model's own steps over many batches in one call, on JAX."""

import inspect
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any
from unittest.mock import patch

import jax
import keras
import numpy as np

from deap_hpo.training.backends.jax_weights import shared_initialisers

GPU_EXTRA = "jax-cuda"

# Inside an XLA loop on the CPU, these run many times slower than they do one step at a time.
_SLOW_IN_A_LOOP = ("conv_general_dilated", "reduce_window")
LOOP_PAYS_FROM = 3000  # steps; on the CPU, a loop takes longer to compile than one step
# Keras compiles no model that has one of these, for TensorFlow's sake. JAX has no trouble with them.
_DISTORTIONS = (keras.layers.RandomRotation, keras.layers.RandomTranslation, keras.layers.RandomZoom)
_KERAS_COMPILE = keras.Model.compile
_MOST_PROGRAMS = 200
_compiled: list[str] = []  # since the caches were last cleared


def _note_compilation(event: str, duration_secs: float, **kwargs: Any) -> None:
    if event.endswith("backend_compile_duration"):
        _compiled.append(event)


jax.monitoring.register_event_duration_secs_listener(_note_compilation)


def has_gpu() -> bool:
    return jax.default_backend() != "cpu"


def stacks() -> bool:
    """On request, since a CPU loses by it on all but short trainings."""
    return os.environ.get("DEAP_HPO_STACK") == "1"


def resident(array: np.ndarray) -> Any:
    return jax.device_put(array)


def seed(value: int) -> None:
    """JAX has no generator of its own."""


def can_compile(model: keras.Model) -> bool:
    return bool(model.jit_compile) and not model.run_eagerly


@contextmanager
def around_a_task() -> Iterator[None]:
    """A model's programs go with it, but those that models share pile up."""
    with shared_initialisers(), patch.object(keras.Model, "compile", _compile):
        yield
    if len(_compiled) > _MOST_PROGRAMS:
        jax.clear_caches()
        _compiled.clear()


@wraps(_KERAS_COMPILE)
def _compile(model: keras.Model, *args: Any, **kwargs: Any) -> None:
    _KERAS_COMPILE(model, *args, **kwargs)
    chosen = "jit_compile" in inspect.signature(_KERAS_COMPILE).bind(model, *args, **kwargs).arguments
    if not (chosen or model.run_eagerly):
        model._jit_compile = all(
            each.supports_jit or type(each) in _DISTORTIONS for each in model._flatten_layers()
        )


class Steps:
    """The train or test step of one model on one split. JAX compiles it whatever the sizes."""

    def __init__(self, model: keras.Model, data: Any, training: bool, batch_size: int, epochs: int) -> None:
        own_step = model.train_step if training else model.test_step
        self._arrays = keras.tree.flatten(data)
        self._variables = (
            model.trainable_variables,
            model.non_trainable_variables,
            *([model.optimizer.variables] if training else []),
            model.metrics_variables,
        )

        def step(state: Any, arrays: list[Any], rows: Any) -> tuple[Any, Any]:
            batch = keras.tree.pack_sequence_as(data, [array[rows] for array in arrays])
            logs, state = own_step(state, batch)
            return tuple(map(list, state)), logs

        def loop(state: Any, arrays: list[Any], batches: Any) -> tuple[Any, Any]:
            state, logs = jax.lax.scan(lambda state, rows: self._step(state, arrays, rows), state, batches)
            return state, jax.tree.map(lambda values: values[-1], logs)

        self._step = jax.jit(step, donate_argnums=0)
        self._loop = jax.jit(loop, donate_argnums=0)
        short = len(self._arrays[0]) * epochs // batch_size < LOOP_PAYS_FROM
        self._looped: bool | None = False if short and not has_gpu() else None

    def __call__(self, batches: np.ndarray, last: np.ndarray) -> dict[str, Any]:
        """Step through equal batches of row numbers, then the last one, whose logs are returned."""
        # Copies, because the steps overwrite their state and two variables may share an array.
        state = tuple(
            [jax.device_put(variable.value, may_alias=False) for variable in group]
            for group in self._variables
        )
        if not len(batches) or not self._suits_a_loop(state, batches[0]):
            for rows in [*batches, last]:
                state, logs = self._step(state, self._arrays, rows)
        elif len(last) == batches.shape[1]:
            state, logs = self._loop(state, self._arrays, np.vstack([batches, last]))
        else:
            state, _ = self._loop(state, self._arrays, batches)
            state, logs = self._step(state, self._arrays, last)
        for variables, values in zip(self._variables, state, strict=True):
            for variable, value in zip(variables, values, strict=True):
                variable.assign(value)
        return logs

    def _suits_a_loop(self, state: Any, rows: np.ndarray) -> bool:
        if self._looped is None:
            program = str(self._step.trace(state, self._arrays, rows).jaxpr)
            self._looped = has_gpu() or not any(name in program for name in _SLOW_IN_A_LOOP)
        return self._looped
