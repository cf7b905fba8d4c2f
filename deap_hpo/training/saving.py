"""Models and arrays as bytes that can travel to another host. No pickle is involved."""

import io
import tempfile
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import keras
import numpy as np

Weights = list[np.ndarray]


def model_file(model: keras.Model, weights: Weights) -> bytes:
    """Return a .keras file of the model with these weights, and leave the model as it was."""
    current = model.get_weights()
    model.set_weights(weights)
    with _scratch_file() as path:
        try:
            model.save(path)
        except Exception as error:
            _save_weights_alone(model, path)
            warnings.warn(
                f"Keras cannot save {type(model).__name__}, so only its weights are kept; `run.best_model()` "
                f"builds it again. The cause: {str(error).strip().splitlines()[:1]}",
                stacklevel=1,
            )
        model.set_weights(current)
        return path.read_bytes()


def load_weights(model: keras.Model, file: bytes) -> None:
    with _scratch_file() as path, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Skipping variable loading for optimizer")
        path.write_bytes(file)
        model.load_weights(path)


def pack(arrays: Iterable[np.ndarray]) -> bytes:
    file = io.BytesIO()
    np.savez(file, *arrays)
    return file.getvalue()


def unpack(packed: bytes) -> list[np.ndarray]:
    return list(np.load(io.BytesIO(packed)).values())


def _save_weights_alone(model: keras.Model, path: Path) -> None:
    """An archive without the architecture, which `model.load_weights` reads all the same."""
    weights = path.with_name("model.weights.h5")
    model.save_weights(weights)
    with zipfile.ZipFile(path, "w") as archive:
        archive.write(weights, weights.name)


@contextmanager
def _scratch_file() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="deap-hpo-") as folder:
        yield Path(folder, "model.keras")
