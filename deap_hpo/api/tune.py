"""`tune`: search a Keras model."""

import inspect
import json
import secrets
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from time import monotonic
from typing import Any

from deap_hpo.api.fingerprints import attributes, describe, source_fingerprint
from deap_hpo.api.options import SearchOptions
from deap_hpo.api.run import Run
from deap_hpo.api.session import Session, Subject
from deap_hpo.datasets import Split
from deap_hpo.errors import InputError, RunError
from deap_hpo.search.fitness import Fitness
from deap_hpo.search.scoring import Scoring
from deap_hpo.seeds import seeded
from deap_hpo.training.declarations import declarations_of
from deap_hpo.training.given_data import first_gap, given_dataset
from deap_hpo.training.keras_settings import KerasSettings
from deap_hpo.training.problem import KerasProblem, TrainingRules
from deap_hpo.training.streams import Stream, inherits
from deap_hpo.trials import Trial


class TuneOptions(TrainingRules, SearchOptions):
    """Both kinds of option at once, so that a typo is answered with the nearest of all."""


class _Default(int):
    """Tells an argument that was left out from the same number given."""


_EPOCHS, _BATCH_SIZE = _Default(50), _Default(32)


class TunedRun(Run):
    """It still has the user's code, so it can also return a model that Keras cannot load from a file."""

    def __init__(self, run: Run, problem: KerasProblem) -> None:
        super().__init__(run.history, run.folder)
        self._problem = problem

    def best_model(self, trial: Trial | None = None, **load_options: Any) -> Any:
        try:
            return super().best_model(trial, **load_options)
        except InputError:
            raise
        except Exception:  # custom layers, a Lambda, a subclassed model
            from deap_hpo.training.loading import restored

            trial = trial or self.best
            assert trial is not None
            file = self._model_path(trial).read_bytes()
            with seeded():
                return restored(self._problem, trial.config, file, self._problem.data.validation)[0]


def tune(
    build_model: Callable[[Any], Any] | Any,
    x: Any,
    y: Any = None,
    *,
    validation_data: Any = None,
    test_data: Any = None,
    objective: Any = None,
    epochs: int = _EPOCHS,
    batch_size: int = _BATCH_SIZE,
    max_parameters: int | None = None,
    fitness: str | Fitness | None = None,
    space: Mapping[str, Any] | None = None,
    hyperparameters: Any = None,
    tune_new_entries: bool = True,
    validation_split: float = 0.2,
    sample_weight: Any = None,
    class_weight: Mapping[int, float] | None = None,
    callbacks: Sequence[Any] = (),
    fit_options: Mapping[str, Any] | None = None,
    **search: Any,
) -> Run:
    """Find a good network among those that `build_model(hp)` can build.

    `space` replaces ranges that the function declares; `hyperparameters` declares some ahead of it.
    `fit_options` go to `model.fit`, or to a HyperModel's `fit`. `search` takes the fields of `SearchOptions`
    and of `TrainingRules`. With no `out`, the run gets a fresh folder under `runs/`.
    """
    started = monotonic()
    if inspect.isclass(build_model):
        raise InputError(f"tune takes an instance: {build_model.__name__}(), not the class.")
    if not callable(getattr(build_model, "build", build_model)):
        raise InputError(f"tune takes a function of hp that returns a compiled model, not {build_model!r}.")
    given = {"epochs": epochs, "batch_size": batch_size, "max_parameters": max_parameters}
    stated = {name: value for name, value in given.items() if not isinstance(value, _Default)}
    progress = bool(search.pop("verbose", True))  # KerasTuner's name for it
    options = TuneOptions(**stated | {"progress": progress} | search)
    own_modules = {"__main__", getattr(build_model, "__module__", "__main__")}
    problem = KerasProblem(
        build_model,
        given_dataset(
            Split(x, y, sample_weight), validation_data, test_data, validation_split, options.folds
        ),
        TrainingRules.within(dict(options)),
        space or {},
        _for_fit(fit_options or {}, class_weight, callbacks),
        declarations_of(hyperparameters),
        tune_new_entries,
        frozenset(stated),
        KerasSettings.current(own_modules) if "keras" in sys.modules else None,
    )
    model = {"source": source_fingerprint(build_model)}
    if callable(fitness):
        model["fitness"] = source_fingerprint(fitness)
    if hasattr(build_model, "build"):
        model["attributes"] = json.dumps(attributes(build_model))
    subject = keras_subject(problem, model, Scoring(objective, fitness))
    options.out = options.out or Path("runs", f"tune-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}")
    try:
        run = Session(subject, options, started).run()
    except RunError as error:
        if "No finite score" not in str(error):
            raise
        gap = first_gap("The training data", (x, y, sample_weight))
        if gap is None and validation_data is not None:
            gap = first_gap("validation_data", validation_data)
        raise RunError(f"{error} {gap or ''}".rstrip()) from None
    if run.best is None:
        warnings.warn(
            "The budget ended before any trial had a score, so this run has no best model. "
            f"To go on, make the same call with a larger budget and out={str(options.out)!r}.",
            stacklevel=2,
        )
    return TunedRun(run, problem)


def keras_subject(problem: KerasProblem, model: Mapping[str, str], scoring: Scoring) -> Subject:
    """`model` names the code that builds the networks, so that a change to it is noticed."""
    splits = problem.data.train, problem.data.validation, problem.data.test
    settings = {
        "model": model,
        "data": problem.data.fingerprint(),
        "preprocessing": problem.data.preprocessing,
        "training": problem.rules.model_dump(mode="json"),
        "space": {name: _override(override) for name, override in problem.overrides.items()},
        # Lists are compared whole, so that an entry added or dropped is a change too.
        "fit": describe(problem.fit_options),
        "hyperparameters": describe([problem.declared, problem.tune_new_entries]),
        "streams": describe([split.x.identity for split in splits if split and isinstance(split.x, Stream)]),
    }
    has_test_set = problem.data.test is not None
    return Subject(problem, settings, scoring, None, problem.overrides, problem.rules.epochs, has_test_set)


def _override(override: Any) -> Any:
    return override.describe() if hasattr(override, "describe") else override


def _for_fit(options: Mapping[str, Any], class_weight: Any, callbacks: Sequence[Any]) -> dict[str, Any]:
    own = {"x", "y", "epochs", "batch_size", "validation_data", "validation_split", "sample_weight"}
    if taken := sorted(options.keys() & {*own, "class_weight", "callbacks"}):
        raise InputError(f"Give {taken[0]} to tune itself, not among fit_options.")
    if not isinstance(callbacks, list | tuple) or not all(inherits(each, "Callback") for each in callbacks):
        raise InputError(f"callbacks is a list of Keras callbacks, not {callbacks!r}.")
    if not isinstance(class_weight, Mapping | None):
        raise InputError(f"class_weight is a dict from class number to weight, not {class_weight!r}.")
    given = {"class_weight": class_weight, "callbacks": list(callbacks)}
    return {name: value for name, value in given.items() if value} | dict(options)
