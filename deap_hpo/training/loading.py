"""Loads a saved model in the calling process."""

from pathlib import Path
from typing import Any

import deap_hpo.training.backends  # noqa: F401 - imports the backend quietly, so it comes first

# isort: split
import keras


def load_model(path: Path, **options: Any) -> Any:
    return keras.saving.load_model(path, **options)
