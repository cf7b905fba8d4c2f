import csv
import io
import json

import numpy as np
import pytest

import deap_hpo as dh
from deap_hpo.cli import main
from deap_hpo.datasets import load_dataset

TINY = ["--workers", "0", "--epochs", "3", "--set", "space.layers=1"]
MODEL = """
import keras

def build(hp, input_shape, classes):
    units = hp.Int("units", 8, 16)
    hidden = [keras.layers.Flatten(), keras.layers.Dense(units)]
    model = keras.Sequential([*hidden, keras.layers.Dense({outputs})])
    model.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    return model
"""


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return ending.value.code, *capsys.readouterr()

    return call


def test_run_resume_show_and_export(command, tmp_path):
    status, out, err = command("run", "--strategy", "ga", "--trials", 2, *TINY)
    assert (status, out) == (0, "")
    assert all(
        word in err
        for word in ("2/2 trials", "left", "Winner", "val_accuracy", "test_accuracy", "best.keras")
    )
    folder = tmp_path / "runs" / "digits_ga"
    assert command("resume", folder, "--trials", 3)[0] == 0

    run, data = dh.load(folder), load_dataset("digits")
    trials = json.loads(command("export", folder, "--format", "json")[1])
    assert [(t["trial"], t["status"], t["config"]) for t in trials] == [
        (t.number, "complete", t.config) for t in run.trials
    ]
    assert len(trials) == len(list(csv.DictReader(io.StringIO(command("export", folder)[1])))) == 3
    assert f"trial {run.best.number} " in command("show", folder)[1]
    for split, reported in (
        (data.validation, run.best.score),
        (data.test, run.test_metrics["test_accuracy"]),
    ):
        assert np.mean(run.best_model()(split.x).numpy().argmax(1) == split.y) == pytest.approx(reported)

    status, _, err = command("run", "--strategy", "ga", *TINY, "--set", "space.units.high=64")
    assert status == 2 and "space.units" in err and "Traceback" not in err


def test_a_mended_model_file_goes_on_and_an_edited_one_is_refused(command, tmp_path):
    arguments = ["run", "--model", "net.py:build", "--trials", 1, "--epochs", 1, "--workers", 0]
    (tmp_path / "net.py").write_text(MODEL.format(outputs="clases"))
    status, _, err = command(*arguments)
    assert status == 1 and 'net.py", line 7' in err and "NameError" in err
    (tmp_path / "net.py").write_text(MODEL.format(outputs="classes"))
    assert command(*arguments)[0] == 0
    (tmp_path / "net.py").write_text(MODEL.format(outputs="classes") + "# a comment changes nothing\n")
    assert command(*arguments)[0] == 0
    (tmp_path / "net.py").write_text(MODEL.format(outputs="classes + 1"))
    status, _, err = command(*arguments)
    assert status == 2 and "model.source" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "omniglot-gaa"], "Did you mean 'omniglot-ga'"),
        (["run", "--strategy", "cmaes"], "Did you mean 'cma-es'"),
        (["run", "--trials", "0"], "trials"),
        (["run", "--time", "soon"], "length of time"),
        (["run", "--model", "dens"], "Did you mean 'dense'"),
        (["run", "--model", "absent.py:build"], "absent.py"),
        (["run", "--set", "epochs"], "KEY=VALUE"),
        (["run", "--set", "space.units.low=200", *TINY], "above high"),
        (["run", "--set", "space.unitz.low=2", *TINY], "Did you mean 'units'"),
        (["run", "--trails", "3"], "--trials"),
        (["show", "absent"], "no run in absent"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(command, arguments, message):
    status, out, err = command(*arguments)
    assert (status, out) == (2, "") and message in err and "Traceback" not in err


def test_resume_sends_a_run_from_python_back_to_python(command):
    dh.minimize(lambda config: 0, {"x": dh.Float(0, 1)}, trials=2, workers=0, out="mine")
    status, _, err = command("resume", "mine")
    assert status == 2 and "same call" in err


def test_exported_text_stays_text(command):
    space = {"=1+1": dh.Choice(["=cmd()", "<script>", "a\rb", -1]), "status": dh.Choice([7])}
    dh.minimize(lambda config: float("nan") if config["=1+1"] == -1 else -2, space, workers=0, out="odd")
    rows = list(csv.DictReader(io.StringIO(command("export", "odd")[1], newline="")))
    assert {row["'=1+1"] for row in rows} == {"'=cmd()", "<script>", "a\rb", "-1"}
    assert {(row["status"], row["score"], row["config.status"]) for row in rows} == {
        ("complete", "-2.0", "7"),
        ("failed", "", "7"),
    }
    assert "NaN" not in command("export", "odd", "--format", "json")[1]


def test_list(command):
    status, out, _ = command("list")
    assert status == 0 and all(
        f"  {name} " in out for name in ("omniglot-ga", "cma-es", "fashion-mnist", "vgg")
    )
