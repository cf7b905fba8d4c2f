"""Users' annotations may name what only a type checker imports."""

from typing import TYPE_CHECKING

import deap_hpo as dh

if TYPE_CHECKING:
    from deap_hpo.space.individual import Individual
    from deap_hpo.trials import Config


def test_an_objective_and_an_operator_with_such_annotations_run():
    def objective(config: Config) -> float:
        return config["x"]

    def unchanged(individual: Individual) -> tuple[Individual]:
        return (individual,)

    ga = dh.strategies.GA(population=4)
    ga.toolbox.register("mutate", unchanged)
    run = dh.minimize(objective, {"x": dh.Float(0, 1)}, strategy=ga, trials=4, workers=1)
    assert [trial.score for trial in run.trials] == [trial.config["x"] for trial in run.trials] != []
