"""An operator of one's own, for experiment.toml."""

import random


def creep(individual: list[int], step: int) -> tuple[list[int]]:
    """Move one gene up or down."""
    individual[random.randrange(len(individual))] += random.choice([-step, step])
    return (individual,)
