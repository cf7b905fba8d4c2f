"""Operators of genetic programming. As in `deap.gp`, a mutation takes one tree and its primitive set."""

import random
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from deap import gp, tools

from deap_hpo.space.individual import Individual
from deap_hpo.space.trees.grammar import Grammar, Node, constant
from deap_hpo.space.trees.text import MAX_SIZE


def random_subtree(pset: Grammar, type_: Any, depth: int = 2) -> list[Node]:
    """Grow a small tree: the `expr` of `deap.gp.mutUniform`."""
    nodes = list(islice(pset.grow(random, 0, depth, type_), MAX_SIZE + 1))
    return nodes if len(nodes) <= MAX_SIZE else random_subtree(pset, type_, depth - 1)


def vary_tree(tree: gp.PrimitiveTree, pset: Grammar) -> tuple[gp.PrimitiveTree]:
    """Apply a random one of the mutations that change this tree."""
    mutations: list[Any] = [
        partial(gp.mutUniform, expr=random_subtree, pset=pset),
        partial(gp.mutNodeReplacement, pset=pset),
        partial(gp.mutInsert, pset=pset),
        gp.mutShrink,
        nudge_constant,
    ]
    before = list(tree)
    for mutate in random.sample(mutations, len(mutations)):
        with suppress(IndexError):  # DEAP's way of saying that a type has no terminal to insert
            mutate(tree)
        if tree != before:
            break
    return (tree,)


def nudge_constant(tree: gp.PrimitiveTree, sigma: float = 0.1) -> tuple[gp.PrimitiveTree]:
    """Move one real ephemeral constant through `sigma` of its distribution, or up to 100 times less."""
    kinds = enumerate(map(type, tree))
    movable = [(i, kind) for i, kind in kinds if isinstance(kind, gp.MetaEphemeral) and kind.func.continuous]
    if movable:
        index, kind = random.choice(movable)
        step = random.gauss(0, sigma * 100 ** -random.random())
        tree[index] = constant(kind, kind.func.at(kind.func.quantile(tree[index].value) + step))
    return (tree,)


def double_tournament(
    individuals: list[Individual], k: int, size: int = 4, parsimony: float = 0.7
) -> list[Individual]:
    """Of the winners of two tournaments, take the one with fewer nodes, with the chance `parsimony`.

    Luke and Panait's method. DEAP's version compares lengths, which here count genes and not nodes.
    """
    finals = (tools.selTournament(individuals, 2, size) for _ in range(k))
    return [(min if random.random() < parsimony else max)(pair, key=count_nodes) for pair in finals]


def best_distinct(individuals: list[Individual], k: int) -> list[Individual]:
    """Take the best, but of those with one fitness the smallest only, until no other is left.

    Trees that score alike mostly compute the same, and would crowd out the rest with their padding.
    """
    smallest: dict[tuple[float, ...], Individual] = {}
    spare = []
    for individual in sorted(individuals, key=lambda each: (each.fitness.values, count_nodes(each))):
        if individual.failed or smallest.setdefault(individual.fitness.values, individual) is not individual:
            spare.append(individual)
    distinct = list(smallest.values())
    if distinct and len(distinct[0].fitness.values) > 1:
        distinct = tools.selNSGA2(distinct, k)
    return (distinct + spare)[:k]


def count_nodes(individual: Individual) -> int:
    return sum(len(gene) for gene in individual if isinstance(gene, gp.PrimitiveTree))
