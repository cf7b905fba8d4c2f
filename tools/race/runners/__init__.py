"""The tuners. Each is imported only in the processes of its own run, and on its own clock."""

from typing import NamedTuple


class Runner(NamedTuple):
    function: str
    needs: str  # the module to have installed


OURS = "deap-hpo"
RUNNERS = {
    OURS: Runner("tools.race.runners.ours:tune", "deap_hpo"),
    "keras-tuner-hyperband": Runner("tools.race.runners.with_keras_tuner:hyperband", "keras_tuner"),
    "keras-tuner-bayesian": Runner("tools.race.runners.with_keras_tuner:bayesian", "keras_tuner"),
    "optuna": Runner("tools.race.runners.with_optuna:tpe_with_hyperband", "optuna"),
}
