"""`minimize`: search any function."""

from collections.abc import Callable, Mapping
from time import monotonic
from typing import Any

from deap_hpo.api.fingerprints import source_fingerprint
from deap_hpo.api.options import SearchOptions
from deap_hpo.api.run import Run
from deap_hpo.api.session import Session, Subject
from deap_hpo.errors import InputError
from deap_hpo.search.function import FunctionProblem
from deap_hpo.space.parameters import Parameter
from deap_hpo.space.space import Space
from deap_hpo.trials import Config


def minimize(function: Callable[[Config], Any], space: Mapping[str, Parameter], **search: Any) -> Run:
    """Find the configuration for which `function` returns the lowest number.

    A function that returns a tuple has several objectives, and the run a Pareto front.
    `search` takes the fields of `SearchOptions`. With no `out`, the run stays in memory.
    """
    started = monotonic()
    if not callable(function):
        raise InputError(f"minimize takes a function of one configuration, not {function!r}.")
    checked = Space.checked(space)
    settings = {"function source": source_fingerprint(function), "space": checked.describe()}
    subject = Subject(FunctionProblem(function), settings, space=checked)
    return Session(subject, SearchOptions(**search), started).run()
