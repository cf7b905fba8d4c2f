import csv
from io import StringIO

import numpy as np
import pytest
from PIL import Image

import deap_hpo as dh
from deap_hpo.cli import main
from deap_hpo.datasets.prediction import gives_logits

LABELS = ["=1+1", "-1", "crème"]


@pytest.fixture
def command(capsys):
    def command(*arguments, status=0):
        with pytest.raises(SystemExit) as exited:
            main([str(argument) for argument in arguments])
        output = capsys.readouterr()
        assert exited.value.code == status, output.err
        return output

    return command


@pytest.fixture
def predictions(command, tmp_path):
    def predictions(data, examples, *options):
        search = ["--trials", 1, "--epochs", 12, "--workers", 0, "--set", "space.learning_rate=0.01"]
        command("run", "--data", data, "--out", tmp_path / "run", "--set", "batch_size=8", *search, *options)
        return list(csv.DictReader(StringIO(command("predict", tmp_path / "run", examples).out)))

    return predictions


def test_raw_rows_get_their_original_labels(predictions, command, tmp_path):
    table, new = tmp_path / "table.csv", tmp_path / "new.csv"
    rows = [f"{LABELS[row % 3]},{'abc'[row % 3]},{row % 3 * 1000 + row}\n" for row in range(60)]
    table.write_text("label,letter,size\n" + "".join(rows), "utf-8")
    new.write_text("size;label;letter\n2030;wrong;c\n30;wrong;a\n;wrong;b\n")
    predicted = predictions(table, new, "--target", "label")
    assert [row["label"] for row in predicted] == ["crème", "'=1+1", "-1"]
    assert all(1 / 3 < float(row["probability"]) <= 1 for row in predicted)

    new.write_text("size\n1\n")
    assert "no column 'letter'" in command("predict", tmp_path / "run", new, status=2).err


def test_quantities_come_back_in_their_own_units(predictions, tmp_path):
    x = np.linspace(0, 1, 100)[:, None]
    np.savez(tmp_path / "data.npz", x=x, y=1e6 + 1e5 * x)
    np.savez(tmp_path / "new.npz", x=[[0.2], [0.8]])
    predicted = predictions(tmp_path / "data.npz", tmp_path / "new.npz")
    assert [float(row["prediction"]) for row in predicted] == pytest.approx([1.02e6, 1.08e6], abs=1.5e4)
    assert dh.load(tmp_path / "run").objectives[0].name == "val_rmse"


def test_image_files_are_named_with_their_classes(predictions, tmp_path):
    for colour in ("blue", "red"):
        (tmp_path / "images" / colour).mkdir(parents=True)
        for number in range(15):
            Image.new("RGB", (8, 8), colour).save(tmp_path / "images" / colour / f"{number}.png")
    predicted = predictions(tmp_path / "images", tmp_path / "images")
    assert len(predicted) == 30
    assert all(f"images/{row['prediction']}/" in row["file"] for row in predicted)


OWN_MODEL = """
import keras

class Twice(keras.Layer):
    def call(self, x):
        return 2 * x

def build(hp, input_shape):
    rate = hp.Float("learning_rate", 0.001, 0.1)
    model = keras.Sequential([keras.Input(input_shape), keras.layers.Dense(1), Twice()])
    model.compile(keras.optimizers.SGD(30 * rate), keras.losses.BinaryCrossentropy(from_logits=True))
    return model
"""


def test_an_own_model_with_a_custom_layer_and_one_logit(predictions, command, tmp_path):
    table, new, code = tmp_path / "table.csv", tmp_path / "new.csv", tmp_path / "twice.py"
    table.write_text("size,big\n" + "".join(f"{row},{'yes' if row > 29 else 'no'}\n" for row in range(60)))
    new.write_text("size\n0\n31\n59\n")
    code.write_text(OWN_MODEL)
    predicted = predictions(table, new, "--target", "big", "--model", f"{code}:build")
    assert [row["big"] for row in predicted[::2]] == ["no", "yes"]

    new.write_text("size\n31\n")  # alone, its logit could pass for a probability
    (alone,) = csv.DictReader(StringIO(command("predict", tmp_path / "run", new).out))
    assert float(alone["probability"]) == pytest.approx(float(predicted[1]["probability"]), abs=1e-5)

    code.write_text("")
    assert "'Twice'" in command("predict", tmp_path / "run", new, status=2).err
    code.unlink()
    assert "needs the code that built it" in command("predict", tmp_path / "run", new, status=2).err


@pytest.mark.parametrize(
    ("activation", "from_logits", "expected"),
    [(None, True, True), (None, False, False), ("softmax", False, False), ("softmax", True, False)],
)
def test_the_saved_model_says_whether_it_gives_logits(tmp_path, activation, from_logits, expected):
    import keras

    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(3, activation)])
    model.compile(loss=keras.losses.SparseCategoricalCrossentropy(from_logits=from_logits))
    model.save(tmp_path / "model.keras")
    assert gives_logits(model, tmp_path / "model.keras") == expected


def test_a_run_from_python_points_to_its_model(command, tmp_path):
    dh.minimize(lambda config: config["x"], {"x": dh.Float(0, 1)}, trials=1, workers=0, out=tmp_path / "run")
    assert "best_model()" in command("predict", tmp_path / "run", "rows.csv", status=2).err
