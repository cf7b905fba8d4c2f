import math

import pytest

from deap_hpo.objectives import Objective
from deap_hpo.search.scoring import Scoring
from deap_hpo.trials import Result, Trial


@pytest.mark.parametrize(
    ("name", "direction"),
    [
        ("val_loss", "min"),
        ("val_auc_1", "max"),
        ("val_gloss_accuracy", "max"),
        ("val_error_type_f1_score", "max"),
        ("val_recall_head_loss", "min"),
        ("val_error_at_recall", "min"),
        ("val_precision_at_recall", "max"),
        ("val_age_at_onset_mae", "min"),
    ],
)
def test_the_metric_gives_the_direction_whatever_its_output_is_called(name, direction):
    assert Objective.parse(name).direction == direction


@pytest.mark.parametrize("fitness", ["exponential", lambda score, _: math.log(score)])
def test_a_score_that_has_no_fitness_fails_only_its_trial(fitness):
    scoring = Scoring("val_r2_score", fitness)
    wild, calm = (scoring.judge(Trial(0, {}, "failed"), Result({"val_r2_score": [r2]})) for r2 in (-500, 0.5))
    assert (wild.status, calm.status) == ("failed", "complete")
    assert "fitness function raised" in wild.error
