"""How an individual moves by way of others: in a swarm, by differences, or by infection."""

import random
from collections.abc import Sequence

import numpy as np

from deap_hpo.space.individual import Individual


def differential(
    target: Individual, base: Individual, plus: Individual, minus: Individual, weight: float, crossover: float
) -> Individual:
    """rand/1/bin: take at least one gene from `base + weight * (plus - minus)`, the rest from `target`."""
    certain = random.randrange(len(target))
    return target.with_genes(
        base[i] + weight * (plus[i] - minus[i]) if i == certain or random.random() < crossover else gene
        for i, gene in enumerate(target)
    )


def accelerate(
    particle: Individual,
    velocity: np.ndarray,
    own_best: Individual,
    swarm_best: Individual,
    inertia: float,
    cognitive: float,
    social: float,
) -> np.ndarray:
    """Return the next velocity: the old one, pulled by a random amount towards each of the two bests."""
    own_pull, swarm_pull = np.random.random((2, len(particle)))
    return (
        inertia * velocity
        + cognitive * own_pull * np.subtract(own_best, particle)
        + social * swarm_pull * np.subtract(swarm_best, particle)
    )


def imitate(
    particle: Individual, own_best: Individual, swarm_best: Individual, thresholds: Sequence[float]
) -> Individual:
    """Keep each gene, copy it from either best, or draw it afresh, by where a draw falls among thresholds."""
    sources = (particle, own_best, swarm_best, particle.encoding.sample())
    picks = np.searchsorted(thresholds, np.random.random(len(particle)), side="right")
    return particle.with_genes(sources[pick][gene] for gene, pick in enumerate(picks))


def splice(individual: Individual, donor: Individual, segment: Sequence[int]) -> Individual:
    """Return a copy with the donor's genes at the places in `segment`."""
    return individual.with_genes(donor[i] if i in segment else gene for i, gene in enumerate(individual))


def redraw_segment(individual: Individual, segment: Sequence[int]) -> Individual:
    return splice(individual, individual.encoding.sample(), segment)
