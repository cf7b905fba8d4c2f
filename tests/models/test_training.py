"""Families on real data, through the command line."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import deap_hpo as dh
from deap_hpo.datasets import load_dataset

pytestmark = pytest.mark.slow


def real(name):
    path = Path(os.environ.get("DEAP_HPO_DATA", "absent"), name)
    if not path.exists():
        pytest.skip(f"needs {name} under DEAP_HPO_DATA")
    return str(path)


def run(out, *arguments, backend="tensorflow"):
    command = [sys.executable, "-m", "deap_hpo", "run", "--out", out, *arguments]
    command += ["--workers", "1"]  # with more, the default strategy's history depends on timing
    subprocess.run(command, env=os.environ | {"KERAS_BACKEND": backend}, check=True)
    return dh.load(out)


def test_penguins_are_told_apart(tmp_path):
    found = run(tmp_path / "run", "--data", real("tabular/penguins.csv"), "--target", "species")
    assert min(found.best.score, found.test_metrics["test_accuracy"]) >= 0.95


def test_mpg_beats_a_linear_model_on_the_same_split(tmp_path):
    from sklearn.linear_model import LinearRegression
    from sklearn.metrics import root_mean_squared_error

    table = real("tabular/mpg.csv")
    data = load_dataset(table, target="mpg")
    linear = LinearRegression().fit(data.train.x, data.train.y)
    found = run(tmp_path / "run", "--data", table, "--target", "mpg")
    assert found.test_metrics["test_rmse"] < root_mean_squared_error(data.test.y, linear.predict(data.test.x))


@pytest.mark.parametrize("backend", ["tensorflow", "jax"])
def test_the_sleep_stager_learns_and_its_saved_model_has_the_reported_f1(tmp_path, backend):
    from sklearn.metrics import f1_score

    real("sleep-eeg-sample")
    search = ["--trials", "1", "--epochs", "4", "--workers", "0", "--objective", "val_f1"]
    small = ["--set", "space.filters_*=8", "--set", "batch_size=4"]
    found = run(tmp_path / "run", "--data", "sleep-sample", *search, *small, backend=backend)
    assert found.best.logs["loss"][-1] < found.best.logs["loss"][0]

    x, y, weight = load_dataset("sleep-sample").validation
    stages = found.best_model().predict(x, verbose=0).argmax(axis=-1)
    assert found.best.score == pytest.approx(f1_score(y[weight == 1], stages[weight == 1], average="macro"))
