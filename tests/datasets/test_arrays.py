import numpy as np
import pytest

from deap_hpo.datasets import load_dataset
from deap_hpo.datasets.prediction import decode, read_examples
from deap_hpo.errors import InputError

X = np.random.default_rng(0).normal(100, 30, (100, 4))
Y = np.arange(100) % 2


@pytest.fixture
def load(tmp_path):
    def load(**arrays):
        np.savez(tmp_path / "data.npz", **arrays)
        return load_dataset(str(tmp_path / "data.npz"))

    return load


@pytest.mark.parametrize(
    ("y", "labels"),
    [
        (Y, ["0", "1"]),
        (Y * 4 + 3, ["3", "7"]),
        (np.eye(2)[Y], ["0", "1"]),
        (np.array(["cat", "dog"])[Y], ["cat", "dog"]),
        (Y == 1, ["False", "True"]),
        (np.arange(100) % 25, [str(label) for label in range(25)]),
        (X[:, 0], None),
    ],
)
def test_targets_of_each_kind(load, y, labels):
    data = load(X=X, y=y)
    assert data.preprocessing["labels"] == labels
    np.testing.assert_allclose([data.train.x.mean(axis=0), data.train.x.std(axis=0) - 1], 0, atol=1e-5)


@pytest.mark.parametrize(
    ("x", "shape"),
    [
        (X, (4,)),
        (X.reshape(100, 2, 2), (2, 2, 1)),
        (X.reshape(100, 4, 1), (4, 1)),
        (X.reshape(100, 2, 2).astype(np.uint8), (2, 2, 1)),
    ],
)
def test_a_given_test_set_is_kept_and_predicted_on_alike(load, tmp_path, x, shape):
    data = load(x_train=x[:90], y_train=Y[:90], x_test=x[90:], y_test=Y[90:])
    assert (data.train.x.shape, list(data.test.y)) == ((72, *shape), list(Y[90:]))
    assert np.array_equal(read_examples(tmp_path / "data.npz", data.preprocessing)[0], data.test.x)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"images": X}, "needs arrays x and y.*It has: images"),
        ({"x": X, "y": Y, "x_test": X}, "both x_test and y_test"),
        ({"x": X, "y": Y[:9]}, "x has 100, y has 9"),
        ({"x": X * np.nan, "y": Y}, "NaN"),
        ({"x": X, "y": X}, "one value"),
        ({"x": X, "y": Y, "x_val": X[:, :3], "y_val": Y}, "differ in the shape"),
        ({"x": X.astype(object), "y": Y}, "cannot be read"),  # a pickle
    ],
)
def test_unusable_arrays_are_explained(load, arrays, message):
    with pytest.raises(InputError, match=message):
        load(**arrays)


def test_examples_of_another_shape_or_kind_are_refused(load, tmp_path):
    preprocessing = load(x=X, y=Y).preprocessing
    np.savez(tmp_path / "new.npz", X[:, :3])
    with pytest.raises(InputError, match=r"shaped \(4,\)"):
        read_examples(tmp_path / "new.npz", preprocessing)
    with pytest.raises(InputError, match=r"takes an \.npz file"):
        read_examples(tmp_path, preprocessing)


@pytest.mark.parametrize(
    ("outputs", "logits"),
    [
        ([[0.25, 0.75]], False),
        ([[0.75]], False),
        ([[[0.25, 0.75]]], False),
        ([[-1, np.log(3) - 1]], True),
        ([[np.log(3)]], True),
    ],
)
def test_outputs_of_any_classifier_become_labels(outputs, logits):
    decoded = decode(np.array(outputs), {"labels": ["no", "yes"]}, logits)
    assert decoded == {"prediction": ["yes"], "probability": [0.75]}
