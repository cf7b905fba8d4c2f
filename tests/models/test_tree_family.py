import json
import re
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

import deap_hpo as dh

EVERY_BLOCK = (
    "network(branches(conv(8, 3, 2), sequence(mean_pool, max_pool)), skip(conv(16, 5, 2)), "
    "sequence(skip(dense(64)), branches(normalize, sequence(dropout(0.2), identity))))"
)


def build(hp, input_shape=(28, 28, 1), classes=10):
    from deap_hpo.models.tree import build_model

    return build_model(hp, input_shape=input_shape, classes=classes)


@pytest.mark.parametrize(("shape", "classes"), [((13, 7, 3), 4), ((50, 2), 4), ((6,), None)])
def test_every_random_tree_is_a_network(shape, classes):
    for seed in range(8):
        assert build(dh.HyperParameters(seed=seed), shape, classes).output_shape == (None, classes or 1)


def test_a_network_is_its_tree_and_loads_in_plain_keras(tmp_path):
    import keras

    model, path = build(dh.HyperParameters({"architecture": EVERY_BLOCK})), tmp_path / "best.keras"
    convolutions = 9 * 1 * 8 + 25 * 9 * 16 + 9 * 16  # the last is the skip's projection
    dense = 2 * (2 * 2 * 16) * 64 - 64 * 64  # that skip needs none
    assert model.count_params() == convolutions + dense + 4 * (8 + 16 + 64 + 64) + (128 + 1) * 10

    model.optimizer.build(model.trainable_variables)
    model.save(path)
    with ZipFile(path) as saved:
        assert b"deap_hpo" not in saved.read("config.json")
    x = np.random.default_rng(0).random((2, 28, 28, 1), np.float32)
    np.testing.assert_allclose(keras.saving.load_model(path)(x), model(x), atol=1e-6)


def test_a_network_over_the_limit_on_work_is_only_unbuildable():
    genome = {"architecture": "network(conv(64, 5, 1), conv(64, 5, 1), identity)"}
    with pytest.raises(ValueError, match="max_work is 6") as raised:
        build(dh.HyperParameters(genome, overrides={"max_work": 6}))
    assert not isinstance(raised.value, dh.InputError)


@pytest.mark.slow
def test_the_command_line_evolves_and_resumes_architectures_with_no_keras_in_the_driver(tmp_path):
    def run(*arguments):
        script = (
            "import atexit, runpy, sys; atexit.register(lambda: print('keras' in sys.modules));"
            "runpy.run_module('deap_hpo', run_name='__main__')"
        )
        printed = subprocess.check_output([sys.executable, "-c", script, *map(str, arguments)], text=True)
        assert printed.endswith("False\n")
        return printed.removesuffix("False\n")

    settings = ["--set", "strategy.population=2", "--set", "strategy.mutate=mutInsert", "--epochs", 1]
    run(
        "run",
        "--model",
        "tree",
        "--strategy",
        "gp",
        *settings,
        "--trials",
        3,
        "--workers",
        1,
        "--out",
        tmp_path,
    )
    run("resume", tmp_path, "--trials", 5)
    rows = json.loads(run("export", tmp_path, "--format", "json"))
    assert [row["status"] for row in rows] == ["complete"] * 5
    assert all(row["config"]["architecture"] in dh.load(tmp_path).space["architecture"] for row in rows)


@pytest.mark.slow
def test_the_guides_examples_find_a_formula_and_an_activation_function(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    guide = Path(__file__).parents[2].joinpath("docs", "gp.md").read_text()
    formula, activation, operators = re.findall(r"```python\n(.*?)```", guide, re.DOTALL)

    exec(formula + operators, names := {})
    assert names["found"](7) == pytest.approx(7**3 + 7**2 + 7)

    exec(activation.replace("trials=40", "trials=4, workers=1"), names := {})
    best = names["run"].best
    assert best.score > 0.5 and best.config["activation"] in names["activations"]
    assert names["run"].best_model()(names["x"][:3]).shape == (3, 10)
