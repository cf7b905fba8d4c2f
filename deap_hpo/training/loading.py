"""Loads a saved model in the calling process."""

from pathlib import Path
from typing import Any

import deap_hpo.training.backends  # noqa: F401 - imports the backend quietly, so it comes first

# isort: split
import keras

from deap_hpo.datasets.dataset import Split
from deap_hpo.space.hp import HyperParameters
from deap_hpo.training import saving
from deap_hpo.training.fit_call import FitCall
from deap_hpo.training.problem import KerasProblem
from deap_hpo.training.recipe import Recipe
from deap_hpo.training.shapes import build_for_training
from deap_hpo.trials import Config


def load_model(path: Path, **options: Any) -> Any:
    return keras.saving.load_model(path, **options)


def restored(
    problem: KerasProblem, config: Config, file: bytes, validation: Split
) -> tuple[keras.Model, FitCall | None]:
    """Build a model from the user's code and give it the weights of a file. This works for any model."""
    recipe = Recipe(problem, HyperParameters(config, overrides=problem.overrides), seed=0)
    call = recipe.rehearse(problem.data.train, validation).call
    if call is not None:
        build_for_training(recipe.model, call.train)
    recipe.model.built = True
    saving.load_weights(recipe.model, file)
    return recipe.model, call
