"""Steady-state evolution in which a surrogate picks the offspring, and epochs go to likely winners.

Jin, "Surrogate-assisted evolutionary computation", Swarm and Evolutionary Computation 1, 2011.
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from deap import algorithms

from deap_hpo import operators
from deap_hpo.space.encodings import Encoding
from deap_hpo.strategies.base import AsyncStrategy, Proposal, Situation
from deap_hpo.strategies.toolbox import Toolbox
from deap_hpo.trials import Trial

INITIAL = 8  # trials, at most, before there is a model
PARENTS, OFFSPRING, IMMIGRANTS = 10, 80, 40
CROSSOVER, MUTATION = 0.5, 0.8


class Auto(AsyncStrategy):
    """Evolution guided by a surrogate, with trainings that pause. It needs no settings."""

    name: ClassVar[str] = "auto"

    def equip(self, toolbox: Toolbox) -> None:
        toolbox.register("select", operators.tournament, size=2)
        toolbox.register("mate", operators.mix)
        toolbox.register("mutate", operators.perturb_near_or_far)
        toolbox.register("clone", lambda parent: parent.with_genes(parent))  # a deep copy is slow

    def warm_up(self) -> None:
        import deap_hpo.strategies.surrogate  # noqa: F401

    def ask(self, situation: Situation) -> Proposal | None:
        from deap_hpo.strategies.surrogate import Curves, Genes, Pacing, Promise, one_thread

        trials, width = situation.trials, len(situation.encoding.space)
        initial = min(4 + width, INITIAL)
        starting = len(trials) + len(situation.pending) < initial or len(trials) < 3
        with one_thread():
            curves = Curves(situation)
            pacing = Pacing(situation, curves)
            if (pacing.ending or not starting) and (continuation := pacing.continuation()):
                return continuation
            if situation.trials_left <= 0:
                return None
            genes, costs, epochs = Genes(situation), curves.final, pacing.first_epochs()
            if max((len(trial.fitness) for trial in trials[-20:]), default=0) > 1:
                costs, epochs = _compromise(trials), situation.epochs
            if starting or costs.min() == costs.max():
                return genes.proposal(genes.spread_out(initial, situation.seed), epochs)
            promise = Promise(genes, costs)
            if situation.timed:
                promise.weigh_time(trials)
            offspring = self._breed(situation.encoding, genes.filled(promise.rows[:PARENTS]), promise.targets)
            immigrants = np.random.random((IMMIGRANTS, width))
            return genes.proposal(promise.ranked(np.vstack([offspring, immigrants])), epochs)

    def _breed(self, encoding: Encoding, rows: np.ndarray, costs: np.ndarray) -> np.ndarray:
        parents = encoding.from_array(rows)
        for parent, cost in zip(parents, costs, strict=False):
            parent.fitness.values = (cost,)
        crossover = CROSSOVER if encoding.length > 1 else 0  # DEAP's cuts raise on a single gene
        chosen = self.toolbox.select(parents, OFFSPRING)
        return np.array(algorithms.varAnd(chosen, self.toolbox, crossover, MUTATION), float)


def _compromise(trials: Sequence[Trial]) -> np.ndarray:
    """One cost from several: the worst rank, weighted anew each time so that the whole front is sought."""
    width = max(len(trial.fitness) for trial in trials)
    costs = np.array([trial.fitness or [np.inf] * width for trial in trials])
    ranks = np.column_stack([np.searchsorted(np.sort(column), column) for column in costs.T])
    return (ranks * np.random.dirichlet(np.ones(width))).max(axis=1)
