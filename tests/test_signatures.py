"""Users' annotations may name what only a type checker imports."""

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING

import deap_hpo as dh

if TYPE_CHECKING:
    from deap_hpo.space.individual import Individual
    from deap_hpo.trials import Config

UNRELATED = threading.Lock()  # cannot be pickled


def test_an_objective_and_an_operator_with_such_annotations_run():
    def objective(config: Config) -> float:
        return config["x"]

    def unchanged(individual: Individual) -> tuple[Individual]:
        return (individual,)

    ga = dh.strategies.GA(population=4)
    ga.toolbox.register("mutate", unchanged)
    run = dh.minimize(objective, {"x": dh.Float(0, 1)}, strategy=ga, trials=4, workers=1)
    assert [trial.score for trial in run.trials] == [trial.config["x"] for trial in run.trials] != []


def test_such_a_dataclass_goes_to_a_worker_without_its_modules_globals():
    @dataclass
    class Objective:
        start: Config | None = None

        def __call__(self, config: dh.only_in_stubs):
            return 1.0

    assert dh.minimize(Objective(), {"x": dh.Float(0, 1)}, trials=1, workers=1).best.score == 1.0
