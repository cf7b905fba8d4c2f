"""Each parameter's values over a list of trials, as numbers that can be plotted and fitted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from deap_hpo.trials import Trial

_LOG_FROM_RATIO = 50  # a list of choices that spans this much was meant on a log scale


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    values: np.ndarray  # one for each trial: NaN where inactive, and for a category its index
    categories: list[str] | None = None
    log: bool = False
    is_length: bool = False  # free text, such as a tree, is measured by its length

    @property
    def active(self) -> np.ndarray:
        return ~np.isnan(self.values)

    @property
    def varies(self) -> bool:
        return bool(self.active.any() and np.nanmin(self.values) < np.nanmax(self.values))

    @property
    def scaled(self) -> np.ndarray:
        """The values of a column that varies, from 0 to 1 on its own scale."""
        values = np.log(self.values) if self.log else self.values
        return (values - np.nanmin(values)) / (np.nanmax(values) - np.nanmin(values))


def columns(space: Mapping[str, Mapping[str, Any]], trials: Sequence[Trial]) -> list[Column]:
    """Return a column for each parameter that took more than one value. `space` is as a run stores it."""
    every = (_column(name, declared, trials) for name, declared in space.items())
    return [column for column in every if column.varies]


def _column(name: str, declared: Mapping[str, Any], trials: Sequence[Trial]) -> Column:
    rows = [row for row, trial in enumerate(trials) if name in trial.config]
    found = [trials[row].config[name] for row in rows]
    values = np.full(len(trials), np.nan)
    if found and set(map(type, found)) <= {int, float} and np.isfinite(np.array(found, float)).all():
        values[rows] = found
        wide = declared["kind"] == "Choice" and max(found) > _LOG_FROM_RATIO * min(found)
        return Column(name, values, log=min(found) > 0 and bool(declared.get("log") or wide))
    texts = [str(list(value) if isinstance(value, tuple) else value) for value in found]
    if declared["kind"] != "Choice":
        values[rows] = list(map(len, texts))
        return Column(name, values, is_length=True)
    order = {text: index for index, text in enumerate(dict.fromkeys([*map(str, declared["values"]), *texts]))}
    values[rows] = [order[text] for text in texts]
    return Column(name, values, categories=list(order))
