"""Mutation: `mutate(individual)` changes it in place and returns it in a tuple.

Genes may be left out of range: they are repaired before an individual is scored.
"""

import random
from collections.abc import Mapping, Sequence

import numpy as np

from deap_hpo.errors import unknown
from deap_hpo.space.encodings import require
from deap_hpo.space.individual import Individual


def creep(
    individual: Individual, shifts: Sequence[int] = (1, 2, 3), scale: Mapping[str, int] | None = None
) -> tuple[Individual]:
    """Move every integer gene up or down by one of `shifts`, times its parameter's `scale`."""
    require(individual, "integer")
    space, scale = individual.encoding.space, scale or {}
    if stray := scale.keys() - space.keys():
        raise unknown("parameter in scale", min(stray), space)
    for index, name in enumerate(space):
        individual[index] += random.choice((-1, 1)) * random.choice(shifts) * scale.get(name, 1)
    return (individual,)


def flip_one_bit(individual: Individual) -> tuple[Individual]:
    require(individual, "binary")
    individual[random.randrange(len(individual))] ^= 1
    return (individual,)


def redraw_one(individual: Individual) -> tuple[Individual]:
    """Draw one gene afresh, in any encoding."""
    index = random.randrange(len(individual))
    individual[index] = individual.encoding.sample()[index]
    return (individual,)


def perturb(individual: Individual, sigma: float = 0.15, genes: float = 1.5) -> tuple[Individual]:
    """Change about `genes` genes, at least one: a number by a Gaussian step, a category to any."""
    require(individual, "mixed", "real")
    certain = random.randrange(len(individual))
    for index, parameter in enumerate(individual.encoding.parameters):
        if index == certain or random.random() < (genes - 1) / len(individual):
            span = individual.encoding.span(parameter)
            if parameter.ordered:  # a step must be able to reach the next of a few values
                individual[index] += span * random.gauss(0, max(sigma, 0.7 / (parameter.size or np.inf)))
            else:
                individual[index] = random.random() if span == 1 else random.randrange(int(span))
    return (individual,)


def perturb_near_or_far(
    individual: Individual, sigmas: Sequence[float] = (0.03, 0.15, 0.3)
) -> tuple[Individual]:
    """`perturb` with one of `sigmas`, for a search that picks among offspring and so finds its own step."""
    return perturb(individual, random.choice(sigmas))


def gaussian_step(individual: Individual, sigma: float | Sequence[float] = 0.1) -> tuple[Individual]:
    """Add normal noise to every real gene, with one deviation for all or one for each."""
    individual[:] = np.random.normal(individual, sigma).tolist()
    return (individual,)
