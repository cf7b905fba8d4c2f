import math

import pytest

from tools.race.results import Results, Run, improvements
from tools.race.standings import standings


def test_a_curve_holds_only_finite_improvements_in_order_of_time():
    scores = [(3.0, 0.2), (0.5, math.nan), (1.0, 0.5), (2.0, 0.7), (4.0, 0.7000001)]
    assert improvements(scores, sign=1) == [(1.0, 0.5), (2.0, 0.7)]
    assert improvements(scores, sign=-1) == [(1.0, 0.5), (3.0, 0.2)]


@pytest.mark.parametrize("sign", [1, -1])
def test_the_target_is_the_best_peers_median_and_a_miss_counts_against_a_runner(sign):
    def curves(*seeds):
        return [[(seconds, sign * score) for seconds, score in seed] for seed in seeds]

    peers = {
        "steady": curves([(10, 0.1), (50, 0.6)], [(40, 0.7)], [(5, 0.5)]),
        "lucky": curves([(1, 0.9)], [(1, 0.2)], []),
    }
    ours = curves([(5, 0.5), (10, 0.6), (30, 0.9)], [(20, 0.8)], [(1, 0.59)])
    text = standings({"deap-hpo": ours, **peers}, sign, 60)
    assert f"The target is {sign * 0.6:.4f}, the median final score of steady." in text
    assert "| 20 (10, 20, -) |" in text
    assert "| - (1, -, -) |" in text
    assert "deap-hpo: 3.00x" in text
    assert "ours: 2.50x" in text
    assert "does not reach it" in standings({"deap-hpo": ours[1:], **peers}, sign, 60)
    assert "no target" in standings({"deap-hpo": ours}, sign, 60)


def test_finished_runs_are_kept_apart_by_length_and_can_be_forgotten(tmp_path):
    path = tmp_path / "curves.csv"
    curves = {
        Run("table", "deap-hpo", 0, 60): [(1.5, 0.3), (2.0, 0.2)],
        Run("table", "optuna", 0, 60): [(9.0, 0.25)],
        Run("table", "optuna", 0, 5): [],
    }
    for run, curve in curves.items():
        Results(path).add(run, curve)
    assert Results(path).curves == curves
    Results(path).forget(lambda run: run.runner == "deap-hpo")
    assert Results(path).by_runner("table", 60) == {"optuna": [[(9.0, 0.25)]]}
