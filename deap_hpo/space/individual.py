"""DEAP's individual, as an ordinary class: a list of genes with a fitness."""

import copy
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

from deap import base

from deap_hpo.history import NO_TRIAL
from deap_hpo.trials import Config

if TYPE_CHECKING:
    from deap_hpo.space.encodings import Encoding

# DEAP lets NaN win tournaments and turns infinity into NaN, so a failure is merely very costly.
FAILED = 1e100


class Cost(base.Fitness):
    """A fitness whose values are all minimised. As ever in DEAP, `a > b` says that `a` is better."""

    def __init__(self, values: Sequence[float] = ()) -> None:
        self.weights = (-1.0,) * max(len(values), 1)
        super().__init__(tuple(values))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return copy.copy(self)


class Individual(list[Any]):
    """Genes in the order of `encoding.space`."""

    def __init__(self, genes: Iterable[Any], encoding: Encoding) -> None:
        super().__init__(genes)
        self.encoding = encoding
        self.fitness = Cost()
        self.trial = NO_TRIAL
        self.replaced = False  # True: it could not be built, and now has random genes that can
        self.found: Config = {}  # values of parameters that join the space when the generation ends

    @property
    def cost(self) -> float:
        """The fitness as one number: lower is better."""
        return self.fitness.values[0]

    @property
    def failed(self) -> bool:
        return self.cost >= FAILED

    def genome(self) -> Config:
        """Return the value of every parameter, active or not."""
        return self.found | self.encoding.decode(self)

    def with_genes(self, genes: Iterable[Any]) -> Individual:
        """Return a new, unscored individual of the same encoding."""
        return Individual(genes, self.encoding)

    def __deepcopy__(self, memo: dict[int, Any]) -> Individual:
        twin = self.with_genes(copy.deepcopy(gene) if isinstance(gene, list) else gene for gene in self)
        vars(twin).update(vars(self), fitness=copy.copy(self.fitness), found=dict(self.found))
        return twin


def fitter(one: Individual, other: Individual) -> Individual:
    """Return the better of two; the first if they are equal."""
    return one if one.fitness >= other.fitness else other
