"""Genetic programming's encoding: a tree's gene is a `deap.gp.PrimitiveTree`, any other a real number."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from deap_hpo.space.encodings import RealEncoding
from deap_hpo.space.individual import Individual
from deap_hpo.space.parameters import Parameter
from deap_hpo.space.space import Space
from deap_hpo.space.trees.tree import Tree


class TreeEncoding(RealEncoding):
    def __init__(self, space: Space) -> None:
        super().__init__(space)
        self.trees = {index: tree for index, tree in enumerate(self.parameters) if isinstance(tree, Tree)}
        self._others = [index for index in range(len(space)) if index not in self.trees]
        self._real = RealEncoding(Space({name: p for name, p in space.items() if not isinstance(p, Tree)}))

    def genes(self, parameter: Parameter, value: Any) -> list[Any]:
        return [parameter.parse(value)] if isinstance(parameter, Tree) else super().genes(parameter, value)

    def value(self, parameter: Parameter, genes: Sequence[Any]) -> Any:
        return str(genes[0]) if isinstance(parameter, Tree) else super().value(parameter, genes)

    def legal(self, parameter: Parameter, genes: Sequence[Any]) -> list[Any]:
        # Reading its text back refuses a malformed tree, and gives the nodes that a resumed run would have.
        is_tree = isinstance(parameter, Tree)
        return self.genes(parameter, str(genes[0])) if is_tree else super().legal(parameter, genes)

    def numbers(self, individual: Individual) -> Individual:
        """Return a copy of the genes that are not trees, as an individual for the operators on vectors."""
        return Individual((individual[index] for index in self._others), self._real)

    def set_numbers(self, individual: Individual, numbers: Sequence[float]) -> None:
        for index, gene in zip(self._others, numbers, strict=True):
            individual[index] = gene

    def to_array(self, individuals: Sequence[Individual]) -> np.ndarray:
        """One JSON list an individual, with its trees as text."""
        rows = ([str(g) if i in self.trees else g for i, g in enumerate(each)] for each in individuals)
        return np.array([json.dumps(row) for row in rows], str)

    def from_array(self, array: np.ndarray) -> list[Individual]:
        individuals = [Individual(json.loads(row), self) for row in array.tolist()]
        for individual in individuals:
            self.repair(individual)
        return individuals
