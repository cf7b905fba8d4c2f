"""Genetic programming: expression trees swap subtrees and mutate, beside any numbers and choices.

Bloat is held back by each tree's static limits, and by a selection that favours the smaller.

Koza, "Genetic Programming", MIT Press, 1992. Luke and Panait, "Fighting bloat with nonparametric
parsimony pressure", Parallel Problem Solving from Nature VII, 2002.
"""

import random
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

from deap import gp
from pydantic import Field, NonNegativeInt

from deap_hpo import operators
from deap_hpo.errors import InputError, unknown
from deap_hpo.operators.trees import random_subtree
from deap_hpo.signatures import signature
from deap_hpo.space.individual import Individual
from deap_hpo.space.space import Space
from deap_hpo.space.trees.encoding import TreeEncoding
from deap_hpo.space.trees.grammar import Grammar
from deap_hpo.space.trees.tree import has_trees
from deap_hpo.strategies.base import State, Steps, Strategy
from deap_hpo.strategies.toolbox import Toolbox

TREE_POPULATION = 40
TREES_TAKEN = {"mate": 2, "mutate": 1}

Operator = Callable[..., Any]


class TreeToolbox(Toolbox):
    """For `mate` and `mutate`, a bare name such as "cxOnePoint" means the operator in `deap.gp`."""

    def register(self, alias: str, function: Any, *arguments: Any, **keywords: Any) -> None:
        super().register(alias, function, *arguments, **keywords)
        if alias in TREES_TAKEN:
            try:
                signature(self.within(None, alias)).bind(*[None] * TREES_TAKEN[alias])
            except TypeError as error:
                raise InputError(f"The operator {alias!r} cannot be called on trees: {error}.") from None

    def find(self, alias: str, name: str) -> Operator:
        if alias not in TREES_TAKEN:
            return super().find(alias, name)
        known = {key: value for key, value in vars(gp).items() if key.startswith(("cx", "mut"))}
        known |= {each.__name__: each for each in (operators.vary_tree, operators.nudge_constant)}
        if name not in known:
            raise unknown("operator on trees", name, known)
        return known[name]

    def within(self, grammar: Grammar | None, alias: str) -> Operator:
        """Give an operator the `pset` that a tree evolves in, and an `expr` if it lacks one."""
        operator = self.offering(alias, expr=random_subtree)
        takes_pset = "pset" in signature(operator).parameters
        return partial(operator, pset=grammar) if takes_pset else operator


class GP(Strategy):
    """Genetic programming, for spaces with expression trees."""

    name: ClassVar[str] = "gp"
    toolbox_class: ClassVar[type[Toolbox]] = TreeToolbox

    crossover: float = Field(0.8, ge=0, le=1)  # the chance that two parents are crossed
    mutation: float = Field(0.5, ge=0, le=1)  # the chance that a child is mutated
    elites: NonNegativeInt = 2  # how many parents compete with the children to survive

    def equip(self, toolbox: Toolbox) -> None:
        toolbox.register("select", operators.double_tournament)
        toolbox.register("mate", gp.cxOnePoint)
        toolbox.register("mutate", operators.vary_tree)
        toolbox.register("mate_numbers", operators.mix)
        toolbox.register("mutate_numbers", operators.perturb)
        toolbox.register("survive", operators.best_distinct)

    def make_encoding(self, space: Space) -> TreeEncoding:
        return TreeEncoding(space)

    def population_size(self, space: Space) -> int:
        return self.population or (TREE_POPULATION if has_trees(space) else super().population_size(space))

    def evolve(self, state: State) -> Steps:
        size, encoding = len(state.population), state.encoding
        assert isinstance(encoding, TreeEncoding)
        mates = {index: self.toolbox.within(tree.grammar, "mate") for index, tree in encoding.trees.items()}
        mutations = {
            index: self.toolbox.within(tree.grammar, "mutate") for index, tree in encoding.trees.items()
        }

        children = list(map(self.toolbox.clone, self.toolbox.select(state.population, size)))
        for couple in zip(children[::2], children[1::2], strict=False):
            if random.random() < self.crossover:
                for index, mate in mates.items():
                    _vary_trees(couple, index, mate, encoding)
                if encoding.length - len(mates) > 1:  # DEAP's one- and two-point crossovers need two genes
                    _vary_numbers(couple, self.toolbox.mate_numbers, encoding)
        for child in children:
            if random.random() < self.mutation:
                # A tree has as many ways to change as it has nodes; a number has one.
                weights = [len(gene) if index in mutations else 1 for index, gene in enumerate(child)]
                (index,) = random.choices(range(len(child)), weights)
                if index in mutations:
                    _vary_trees([child], index, mutations[index], encoding)
                else:
                    _vary_numbers([child], self.toolbox.mutate_numbers, encoding)
        yield children
        elites = self.toolbox.survive(state.population, min(self.elites, size))
        state.population = self.toolbox.survive(children + elites, size)


def _vary_trees(family: Sequence[Individual], index: int, vary: Operator, encoding: TreeEncoding) -> None:
    """The static limit: a tree that outgrows it stays as it was."""
    varied = vary(*(gp.PrimitiveTree(individual[index]) for individual in family))
    for individual, tree in zip(family, varied, strict=True):
        if encoding.trees[index].fits(tree):
            individual[index] = tree


def _vary_numbers(family: Sequence[Individual], vary: Operator, encoding: TreeEncoding) -> None:
    for individual, numbers in zip(family, vary(*map(encoding.numbers, family)), strict=True):
        encoding.set_numbers(individual, numbers)
