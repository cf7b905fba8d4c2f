"""Loads Keras without noise, and picks the one file that knows its backend."""

import gc
import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from deap_hpo.errors import InputError


@contextmanager
def silenced() -> Iterator[None]:
    """Drop what goes to standard error: no setting stops the lines that TensorFlow logs as it starts."""
    sys.stderr.flush()
    original = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        sys.stderr.flush()
        os.dup2(original, 2)
        os.close(original)


@contextmanager
def _uncollected() -> Iterator[None]:
    """The libraries' objects are here to stay. Without them, collecting a model takes milliseconds."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if enabled:
            gc.enable()


os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # off on many processors, yet twice as fast at convolving

with silenced(), _uncollected():
    import keras

    keras.Input([1])  # on JAX, this is where Keras imports TensorFlow, if it is installed

if keras.backend.backend() not in ("tensorflow", "jax"):
    raise InputError(f"Set KERAS_BACKEND to 'tensorflow' or 'jax', not {keras.backend.backend()!r}.")

backend = importlib.import_module(f"{__name__}.{keras.backend.backend()}")
