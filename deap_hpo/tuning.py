"""`tune`: search a Keras model."""

import secrets
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path
from time import monotonic
from typing import Any

from deap_hpo.api.identity import source_fingerprint
from deap_hpo.api.options import SearchOptions
from deap_hpo.api.run import Run
from deap_hpo.api.session import Session, Subject
from deap_hpo.datasets import Dataset, Split
from deap_hpo.datasets.splitting import count_rows, hold_out
from deap_hpo.errors import InputError
from deap_hpo.search.fitness import Fitness
from deap_hpo.search.scoring import Scoring
from deap_hpo.training.problem import KerasProblem, TrainingRules


class TuneOptions(TrainingRules, SearchOptions):
    """Both kinds of option at once, so that a typo is answered with the nearest of all."""


def tune(
    build_model: Callable[[Any], Any] | Any,
    x: Any,
    y: Any = None,
    *,
    validation_data: Any = None,
    test_data: Any = None,
    objective: Any = None,
    epochs: int = 50,
    batch_size: int = 32,
    max_parameters: int | None = None,
    fitness: str | Fitness | None = None,
    space: Mapping[str, Any] | None = None,
    **search: Any,
) -> Run:
    """Find a good network among those that `build_model(hp)` can build.

    `space` replaces ranges that the function declares. `search` takes the fields of `SearchOptions`
    and of `TrainingRules`. With no `out`, the run gets a fresh folder under `runs/`.
    """
    started = monotonic()
    if not callable(getattr(build_model, "build", build_model)):
        raise InputError(f"tune takes a function of hp that returns a compiled model, not {build_model!r}.")
    given = {"epochs": epochs, "batch_size": batch_size, "max_parameters": max_parameters, "progress": True}
    options = TuneOptions(**given | search)
    data = _dataset(Split(x, y), validation_data, test_data)
    problem = KerasProblem(build_model, data, TrainingRules.within(dict(options)), space or {})
    subject = keras_subject(problem, {"source": source_fingerprint(build_model)}, Scoring(objective, fitness))
    options.out = options.out or Path("runs", f"tune-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}")
    return Session(subject, options, started).run()


def keras_subject(problem: KerasProblem, model: Mapping[str, str], scoring: Scoring) -> Subject:
    """`model` names the code that builds the networks, so that a change to it is noticed."""
    settings = {
        "model": model,
        "data": problem.data.fingerprint(),
        "preprocessing": problem.data.preprocessing,
        "training": problem.rules.model_dump(mode="json"),
        "space": {name: _describe(override) for name, override in problem.overrides.items()},
    }
    has_test_set = problem.data.test is not None
    return Subject(problem, settings, scoring, None, problem.overrides, problem.rules.epochs, has_test_set)


def _describe(override: Any) -> Any:
    return override.describe() if hasattr(override, "describe") else override


def _dataset(train: Split, validation_data: Any, test_data: Any) -> Dataset:
    validation, test = _split("validation_data", validation_data), _split("test_data", test_data)
    count_rows(train)
    if validation is None:
        train, validation = hold_out(train)
    return Dataset(train, validation, test)


def _split(name: str, data: Any) -> Split | None:
    if data is None:
        return None
    if not isinstance(data, tuple | list) or not 1 <= len(data) <= 3:
        raise InputError(f"{name} is a tuple (x, y) or (x, y, sample_weight).")
    count_rows(split := Split(*data))
    return split
