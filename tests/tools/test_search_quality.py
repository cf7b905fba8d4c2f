import json

import numpy as np
import pytest

from deap_hpo.trials import Job
from tools.search_quality.ablations import ABLATIONS, ablated
from tools.search_quality.peers import make_tuner
from tools.search_quality.results import Results, Run, score
from tools.search_quality.simulation import simulate
from tools.search_quality.tasks import load


@pytest.fixture
def task(tmp_path):
    """Row n ends at an error of n / 100, and each of its nine epochs takes a second."""
    meta = {
        "name": "line",
        "type": "grid",
        "space": [{"name": "n", "kind": "ordinal", "values": list(range(100))}],
        "fidelities": list(range(1, 10)),
        "best_error": 0.0,
        "median_error": 0.5,
        "mean_full_cost": 9.0,
    }
    rows = np.arange(100)[:, None]
    errors = (rows / 100 + np.linspace(0.08, 0, 9))[:, None]
    costs = np.tile(np.arange(1, 10), (100, 1))
    np.savez(tmp_path / "line.npz", meta=json.dumps(meta), configs=rows, error=errors, cost=costs)
    return load(tmp_path / "line.npz")


class Countdown:
    """Trains rows 30, 29 and so on, each in two jobs."""

    def __init__(self):
        self.jobs = [Job(trial, {"n": 30 - trial}, range(3)) for trial in range(31)]

    def ask(self):
        return self.jobs.pop(0) if self.jobs else None

    def tell(self, job, scores, seconds):
        assert seconds == len(scores) == len(job.epochs)
        if job.epochs.stop == 3:
            self.jobs.insert(0, Job(job.trial, job.config, range(3, 9)))


@pytest.mark.parametrize("workers", [1, 5])
def test_a_continued_training_pays_its_increment_whatever_the_workers(task, workers):
    regrets = simulate(Countdown(), task, 0, 25, workers)
    assert regrets == pytest.approx({10: 0.42, 15: 0.32, 25: 0.12})


def test_regrets_are_cached_and_scored(tmp_path):
    Results(tmp_path / "regrets.csv").add(Run("random", 1, "line", 0), {10: 0.5, 15: 0.25})
    assert Results(tmp_path / "regrets.csv").by_task("random", 1, 15) == {"line": [0.25]}
    middle, low, high = score([[0.0, 0.0], [0.98, 1.0]])
    assert middle == pytest.approx(0.1) and low < middle < high


@pytest.mark.parametrize("method", ABLATIONS)
def test_every_ablation_still_searches(task, method):
    with ablated(method):
        assert simulate(make_tuner(method, task, 0), task, 0, 10)[10] < 0.3
