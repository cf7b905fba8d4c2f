"""A model, or a paused training, as bytes that can travel to another host. No pickle is involved."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import keras
import numpy as np
from keras.src.random.seed_generator import global_seed_generator

Weights = list[np.ndarray]


def model_file(model: keras.Model, weights: Weights) -> bytes:
    """Return a .keras file of the model with these weights, and leave the model as it was."""
    current = model.get_weights()
    model.set_weights(weights)
    with _scratch_file() as path:
        model.save(path)
        model.set_weights(current)
        return path.read_bytes()


def load_weights(model: keras.Model, file: bytes) -> None:
    with _scratch_file() as path:
        path.write_bytes(file)
        model.load_weights(path)


def pack_state(model: keras.Model, best: Weights) -> bytes:
    file = io.BytesIO()
    np.savez(file, *(variable.numpy() for variable in _variables(model)), *best)
    return file.getvalue()


def restore_state(model: keras.Model, state: bytes) -> Weights:
    """Put a model back where `pack_state` found it, and return the best weights up to then."""
    arrays = list(np.load(io.BytesIO(state)).values())
    variables = _variables(model)
    for variable, array in zip(variables, arrays[: len(variables)], strict=True):
        variable.assign(array)
    return arrays[len(variables) :]


def _variables(model: keras.Model) -> list[keras.Variable]:
    """More than the weights: dropout's seeds and the optimizer's moments decide the next step too."""
    return [*model.variables, *model.optimizer.variables, global_seed_generator().state]


@contextmanager
def _scratch_file() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="deap-hpo-") as folder:
        yield Path(folder, "model.keras")
