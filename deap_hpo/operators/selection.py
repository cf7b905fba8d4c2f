"""Selection: `select(individuals, k)` returns `k` of the individuals, not copies."""

import random
from bisect import bisect_left

from deap import tools

from deap_hpo.space.individual import Individual


def roulette(individuals: list[Individual], k: int) -> list[Individual]:
    """Draw in proportion to 1 / fitness; to 1 / rank where a fitness is zero or negative."""
    costs = [individual.cost for individual in individuals]
    if min(costs) <= 0:
        ordered = sorted(costs)
        costs = [bisect_left(ordered, cost) + 1 for cost in costs]
    lowest = min(costs)
    return random.choices(individuals, weights=[lowest / cost for cost in costs], k=k)


def tournament(individuals: list[Individual], k: int, size: int = 3) -> list[Individual]:
    """Take the best of `size` random individuals, `k` times."""
    return tools.selTournament(individuals, k, tournsize=size)


def best_and_worst(individuals: list[Individual], k: int) -> list[Individual]:
    """Take the top half of `k` and the bottom half, for a small population that should stay varied."""
    ranked = tools.selBest(individuals, len(individuals))
    top = (k + 1) // 2
    return ranked if k >= len(ranked) else ranked[:top] + ranked[len(ranked) - (k - top) :]


def crowded_tournament(individuals: list[Individual], k: int) -> list[Individual]:
    """Of two random individuals take the one on the better Pareto front, or else the less crowded one."""
    merit = {}
    for depth, front in enumerate(tools.sortNondominated(individuals, len(individuals))):
        tools.emo.assignCrowdingDist(front)
        merit.update({id(individual): (-depth, individual.fitness.crowding_dist) for individual in front})
    return [max(random.choices(individuals, k=2), key=lambda one: merit[id(one)]) for _ in range(k)]
