"""Real trainings, real processes, and kill -9."""

import random
import subprocess
import sys
import time
from contextlib import suppress

import pytest

import deap_hpo as dh
from deap_hpo.testing import story

SEARCH = ["--strategy", "ga", "--trials", "8", "--epochs", "4", "--set", "strategy.population=4"]
WAYS = {
    "1 worker": ["-m", "deap_hpo", "run", "--workers", "1"],
    "2 workers": ["-m", "deap_hpo", "run", "--workers", "2"],
    "scoop": ["-m", "scoop", "-n", "2", "deap_hpo.run"],
}


def finished(folder):
    with suppress(dh.InputError):
        return dh.load(folder).trials
    return []


@pytest.fixture(scope="module")
def calm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calm")
    subprocess.run([sys.executable, *WAYS["2 workers"], *SEARCH, "--out", folder], check=True)
    return dh.load(folder)


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_a_killed_ga_repeats_no_trial_and_has_the_history_of_a_calm_one(tmp_path, calm, way):
    command, rng = [sys.executable, *WAYS[way], *SEARCH, "--out", tmp_path], random.Random(way)
    before_kills = []
    for count in (rng.randint(1, 3), rng.randint(4, 6)):
        with subprocess.Popen(command) as process:
            while len(finished(tmp_path)) < count:
                assert process.poll() is None
                time.sleep(0.1)
            time.sleep(rng.random())
            process.kill()
        before_kills += finished(tmp_path)
    subprocess.run(command, check=True)
    run = dh.load(tmp_path)
    assert all(trial == run.trials[trial.number] for trial in before_kills)  # the same to the second
    assert story(run) == story(calm)
    assert [trial.curve for trial in run.trials] == [trial.curve for trial in calm.trials]
