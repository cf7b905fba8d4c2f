"""Runs a model's own steps over many batches in one call, on JAX."""

from typing import Any

import jax
import keras
import numpy as np

GPU_EXTRA = "jax-cuda"

# Inside an XLA loop on the CPU, these run many times slower than they do one step at a time.
_SLOW_IN_A_LOOP = ("conv_general_dilated", "reduce_window")


def has_gpu() -> bool:
    return jax.default_backend() != "cpu"


def resident(array: np.ndarray) -> Any:
    return jax.device_put(array)


def can_compile(model: keras.Model) -> bool:
    return bool(model.jit_compile) and not model.run_eagerly


def forget_programs() -> None:
    jax.clear_caches()


class Steps:
    """The train or test step of one model on one split."""

    def __init__(self, model: keras.Model, data: Any, training: bool) -> None:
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

        def loop(state: Any, arrays: list[Any], batches: Any) -> Any:
            return jax.lax.scan(
                lambda state, rows: (self._step(state, arrays, rows)[0], None), state, batches
            )[0]

        self._step = jax.jit(step, donate_argnums=0)
        self._loop = jax.jit(loop, donate_argnums=0)
        self._looped: bool | None = None

    def __call__(self, batches: np.ndarray, last: np.ndarray) -> dict[str, Any]:
        """Step through equal batches of row numbers, then the last one, whose logs are returned."""
        # Copies, because the steps overwrite their state and two variables may share an array.
        state = tuple([variable.value.copy() for variable in group] for group in self._variables)
        if len(batches) and self._suits_a_loop(state, last):
            state = self._loop(state, self._arrays, batches)
        else:
            for rows in batches:
                state, _ = self._step(state, self._arrays, rows)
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
