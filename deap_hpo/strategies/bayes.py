"""Bayesian optimisation: train what a Gaussian process expects to improve most on the best so far.

Snoek, Larochelle and Adams, "Practical Bayesian optimization of machine learning algorithms", NeurIPS 2012.
"""

from typing import ClassVar

import numpy as np
from pydantic import Field

from deap_hpo.strategies.base import AsyncStrategy, Proposal, Situation

DRAWS = 300  # in each round of the search for the highest expected improvement
STEPS = (0.2, 0.05)  # the spread of the later rounds around the most promising points


class Bayes(AsyncStrategy):
    """Bayesian optimisation with a Gaussian process and expected improvement."""

    name: ClassVar[str] = "bayes"

    initial: int | None = Field(None, ge=1, le=100_000)  # points before the model; None suits the space

    def warm_up(self) -> None:
        import deap_hpo.strategies.surrogate  # noqa: F401

    def ask(self, situation: Situation) -> Proposal:
        from deap_hpo.strategies.surrogate import Genes, Promise, one_thread

        genes, width = Genes(situation), len(situation.encoding.space)
        costs = np.array([trial.fitness[0] if trial.fitness else np.inf for trial in situation.trials])
        initial = self.initial or min(4 + width, 16)
        if len(genes.taken) < initial or len(np.unique(costs)) < 2:
            return genes.proposal(genes.spread_out(initial, situation.seed))
        with one_thread():
            promise = Promise(genes, costs)
            points = promise.ranked(np.random.random((DRAWS, width)))
            for step in STEPS:
                centres = np.vstack([points[:5], genes.filled(promise.rows[:5])])
                around = centres[np.random.randint(len(centres), size=DRAWS)]
                points = promise.ranked(np.vstack([points[:50], np.random.normal(around, step)]))
        return genes.proposal(points)
