"""Plain functions in DEAP's conventions, to register on a toolbox or to name in an experiment."""

from deap_hpo.operators.crossover import cut_bits, cut_or_average, mix
from deap_hpo.operators.moves import accelerate, differential, imitate, redraw_segment, splice
from deap_hpo.operators.mutation import (
    creep,
    flip_one_bit,
    gaussian_step,
    perturb,
    perturb_near_or_far,
    redraw_one,
)
from deap_hpo.operators.selection import best_and_worst, crowded_tournament, roulette, tournament
from deap_hpo.operators.trees import best_distinct, double_tournament, nudge_constant, vary_tree

__all__ = [
    "accelerate",
    "best_and_worst",
    "best_distinct",
    "creep",
    "crowded_tournament",
    "cut_bits",
    "cut_or_average",
    "differential",
    "double_tournament",
    "flip_one_bit",
    "gaussian_step",
    "imitate",
    "mix",
    "nudge_constant",
    "perturb",
    "perturb_near_or_far",
    "redraw_one",
    "redraw_segment",
    "roulette",
    "splice",
    "tournament",
    "vary_tree",
]
