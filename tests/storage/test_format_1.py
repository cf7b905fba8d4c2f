"""Runs as format 1 stored them, each killed with a journal open. Never write them again, nor edit
the two functions that they were made with: every later release has to open and continue them."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

import deap_hpo as dh

SAMPLES = Path(__file__).with_name("format-1")
SPACE = {"x": dh.Float(-5, 5), "kind": dh.Choice(["a", "b"]), "n": dh.Int(1, 9, when={"kind": "a"})}
X = np.arange(80, dtype="float32").reshape(40, 2) / 64
Y = np.arange(40) // 20


def function(config):
    return float("nan") if config.get("n") == 3 else config["x"] ** 2 + config.get("n", 0)


def build_model(hp):
    import keras

    if hp.Int("units", 1, 8) > 6:
        raise ValueError("too wide")
    model = keras.Sequential([keras.layers.Dense(hp["units"]), keras.layers.Dense(2, "softmax")])
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    return model


def minimize(folder, trials):
    return dh.minimize(
        function, SPACE, strategy=dh.strategies.PSO(population=4), trials=trials, workers=0, out=folder
    )


def tune(folder, trials):
    ga = dh.strategies.GA(population=2)
    return dh.tune(
        build_model, X, Y, test_data=(X, Y), epochs=3, strategy=ga, trials=trials, workers=0, out=folder
    )


@pytest.mark.parametrize("search", [minimize, tune])
def test_it_opens_whole_and_goes_on(search, tmp_path):
    folder = shutil.copytree(SAMPLES / search.__name__, tmp_path / "run")
    expected, run = json.loads((folder / "expected.json").read_text()), dh.load(folder)
    stored = [{key: asdict(trial)[key] for key in expected["trials"][0]} for trial in run.trials]
    assert json.loads(json.dumps(stored)) == expected["trials"]
    assert [generation.members for generation in run.generations] == expected["generations"]
    assert (run.best.number, run.test_metrics) == (expected["best"], expected["test_metrics"])

    longer = search(folder, len(run.trials) + 1)
    assert len(longer.trials) == len(run.trials) + 1
    for old, new in zip(run.trials, longer.trials, strict=False):
        if old.status == "stopped":
            assert (new.status, new.curve[:-1]) == ("complete", old.curve)
        else:
            assert repr(new) == repr(old)  # NaN is not equal to itself
