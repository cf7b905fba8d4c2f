"""The configurations that a search tries first."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from typing import Any, Self

from deap_hpo.api.run import Run, load
from deap_hpo.errors import InputError
from deap_hpo.history import best_of
from deap_hpo.space.space import Space
from deap_hpo.trials import Config

INHERITED = 3  # how many of an earlier run's best trials are taken


@dataclass(frozen=True)
class StartFrom:
    given: list[Config]  # must lie in the space
    inherited: list[Config]  # from an earlier run, whose space may have been different

    @classmethod
    def read(cls, source: Any) -> Self:
        """Take a configuration, a run or a run's folder, or a list of any of these."""
        if isinstance(source, cls):
            return source
        single = isinstance(source, str | Mapping) or not isinstance(source, Iterable)
        start = cls([], [])
        for item in [] if source is None else [source] if single else source:
            if isinstance(item, Mapping):
                start.given.append(dict(item))
            elif isinstance(item, Run | str | PathLike):
                trials = (item if isinstance(item, Run) else load(item)).history.scored()
                start.inherited.extend(trial.config for trial in best_of(INHERITED, trials))
            else:
                raise InputError(f"start_from takes configurations or an earlier run's folder, not {item!r}.")
        return start

    def within(self, space: Space) -> tuple[Config, ...]:
        inherited = [_nearest(config, space) for config in self.inherited]
        if inherited and not any(inherited):
            raise InputError("No value of the run to start from fits this space.")
        return (*map(space.legal, self.given), *inherited)


def _nearest(config: Config, space: Space) -> Config:
    """Move numbers into their new range, and drop whatever else the space no longer has."""
    nearest = {}
    for name, parameter in space.items():
        with suppress(KeyError, ValueError):
            nearest[name] = parameter.nearest(config[name])
    return nearest
