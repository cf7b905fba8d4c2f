"""Configurations as rows of positions from 0 to 1, with NaN for an inactive gene."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from deap_hpo.space.parameters import Parameter
from deap_hpo.strategies.base import Proposal, Situation
from deap_hpo.trials import Config

CATEGORY_GAP = 0.7  # between any two categories, as the two ends of a range are 1 apart


class Genes:
    """`tried` has a row for each of the situation's trials, and `pending` one for each pending job."""

    def __init__(self, situation: Situation) -> None:
        self.encoding = situation.encoding
        self._sizes = np.array([parameter.size or np.nan for parameter in self.encoding.parameters], float)
        known = situation.memo.setdefault("rows", [])
        known += (self._row(trial.config) for trial in situation.trials[len(known) :])
        self.tried = self._array(known)
        self.pending = self._array([self._row(config) for config in situation.pending])
        self.taken = np.vstack([self.tried, self.pending])
        self._widths = [1 if p.ordered else p.size or 1 for p in self.encoding.parameters]
        self.groups = np.repeat(np.arange(len(self._widths)), self._widths)

    def features(self, rows: np.ndarray) -> np.ndarray:
        """A number is its position, and a category one column of several. Inactive genes lie between."""
        widths = np.repeat(self._widths, self._widths)
        places = np.arange(len(widths)) - np.searchsorted(self.groups, self.groups)
        genes = rows[:, self.groups]
        chosen = (np.floor(genes * widths) == places) * (CATEGORY_GAP / np.sqrt(2))
        return np.where(widths > 1, chosen, np.nan_to_num(genes, nan=0.5))

    def snapped(self, rows: np.ndarray) -> np.ndarray:
        """Bring genes into range, and to the middle of their bin where values can be counted."""
        rows = np.nan_to_num(rows, nan=0.5).clip(0, 1)
        binned = (np.minimum(np.floor(rows * self._sizes), self._sizes - 1) + 0.5) / self._sizes
        stepped = [p.size is not None and not getattr(p, "log", False) for p in self.encoding.parameters]
        return np.where(stepped, binned, rows)

    def filled(self, rows: np.ndarray) -> np.ndarray:
        """Give inactive genes random values, in case a child should need them."""
        return np.where(np.isnan(rows), np.random.random(rows.shape), rows)

    def masked(self, rows: np.ndarray) -> np.ndarray:
        """Blank the genes that will probably be inactive; only building the model would tell for sure.

        A gene's switch is taken to be the gene along which its activity changes least often.
        """
        rows, tried = rows.copy(), self.tried[-500:]
        conditional = np.flatnonzero(np.isnan(tried).any(axis=0))
        if not len(conditional):
            return rows
        values = np.nan_to_num(tried, nan=-1)
        orders = values.argsort(axis=0, kind="stable")
        for gene in conditional[conditional > 0]:
            inactive = np.isnan(tried[:, gene])
            switch = np.diff(inactive[orders[:, :gene]], axis=0).sum(axis=0).argmin()
            steps = values[orders[:, switch], switch]
            nearest = np.searchsorted((steps[1:] + steps[:-1]) / 2, np.nan_to_num(rows[:, switch], nan=-1))
            rows[inactive[orders[nearest, switch]], gene] = np.nan
        return rows

    def spread_out(self, count: int, seed: int) -> np.ndarray:
        """The next point of a Latin hypercube of `count`, or random ones once that is used up."""
        draws = np.random.random((20, len(self._sizes)))
        if len(self.taken) < count:  # `scipy.stats` has such designs, but would double the time to start
            strata = np.random.default_rng(seed).random((count, len(self._sizes))).argsort(axis=0)
            draws[0] = (strata[len(self.taken)] + draws[0]) / count
        return self.snapped(draws)

    def proposal(self, ranked: np.ndarray, epochs: int | None = None) -> Proposal:
        """Propose the first row that is new. Its reserves lie ever further down, to get clear of it."""
        genomes = self._new(row.tolist() for row in ranked)
        first = next(genomes, None) or self.encoding.sample().genome()
        return Proposal(first, epochs, reserves=_thinned(genomes))

    def _new(self, rows: Iterable[list[float]]) -> Iterator[Config]:
        for row in rows:
            genome = self.encoding.decode(row)
            if (np.abs(self.taken - self._row(genome)) > 1e-9).any(axis=1).all():  # NaN matches anything
                yield genome

    def _row(self, config: Config) -> np.ndarray:
        space = self.encoding.space
        return np.array(
            [_position(p, config[name]) if name in config else np.nan for name, p in space.items()]
        )

    def _array(self, rows: list[np.ndarray]) -> np.ndarray:
        return np.array(rows, float).reshape(len(rows), len(self._sizes))


def _position(parameter: Parameter, value: Any) -> float:
    try:
        return parameter.position(value)
    except TypeError, ValueError:  # another branch of the model declares this name as another kind
        return np.nan


def _thinned(genomes: Iterator[Config]) -> Iterator[Config]:
    skipped = 0
    while genome := next(islice(genomes, skipped, None), None):
        yield genome
        skipped = min(2 * skipped + 1, 15)
