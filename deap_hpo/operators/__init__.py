"""Plain functions in DEAP's conventions, to register on a toolbox or to name in an experiment."""

from deap_hpo.operators.crossover import cut_bits, cut_or_average, mix
from deap_hpo.operators.mutation import creep, flip_one_bit, gaussian_step, perturb, redraw_one
from deap_hpo.operators.selection import best_and_worst, roulette, tournament

__all__ = [
    "best_and_worst",
    "creep",
    "cut_bits",
    "cut_or_average",
    "flip_one_bit",
    "gaussian_step",
    "mix",
    "perturb",
    "redraw_one",
    "roulette",
    "tournament",
]
