"""Crossover: `mate(one, other)` changes both individuals in place and returns them."""

import random

from deap_hpo.space.encodings import require
from deap_hpo.space.individual import Individual

Pair = tuple[Individual, Individual]


def cut_or_average(one: Individual, other: Individual) -> Pair:
    """Swap the integer genes after one cut. A cut that lands on a gene gives both its rounded mean."""
    require(one, "integer")
    gene, on_gene = divmod(random.randint(0, 2 * len(one)), 2)
    if on_gene:
        one[gene] = other[gene] = (one[gene] + other[gene] + 1) // 2
    return _swap_from(gene, one, other)


def cut_bits(one: Individual, other: Individual) -> Pair:
    """Swap the genes after one cut, which may fall at either end."""
    return _swap_from(random.randint(0, len(one)), one, other)


def mix(one: Individual, other: Individual, reach: float = 0.3) -> Pair:
    """Blend numbers, going up to `reach` of their distance beyond either parent; swap categories."""
    require(one, "mixed", "real")
    for index, parameter in enumerate(one.encoding.parameters):
        share = random.uniform(-reach, 1 + reach) if parameter.ordered else random.getrandbits(1)
        move = share * (other[index] - one[index])
        one[index] += move
        other[index] -= move
    return one, other


def _swap_from(cut: int, one: Individual, other: Individual) -> Pair:
    one[cut:], other[cut:] = other[cut:], one[cut:]
    return one, other
