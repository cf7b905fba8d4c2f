import keras
import numpy as np
import pytest

from deap_hpo.datasets.dataset import Dataset, Split
from deap_hpo.errors import InputError
from deap_hpo.trials import Probe

X, Y = np.zeros((6, 2)), np.arange(6) % 3
SPARSE = "sparse_categorical_crossentropy"


@pytest.fixture
def probe(trainer):
    def run(y, width, loss):
        def build_model(hp):
            if isinstance(y, dict):
                x = keras.Input([2])
                model = keras.Model(x, [keras.layers.Dense(width, name=name)(x) for name in y])
            else:
                model = keras.Sequential([keras.layers.Dense(width)])
            model.compile("sgd", loss)
            return model

        (resolution,) = trainer(build_model, Dataset(Split(X, y), Split(X, y)))(Probe({}, {}, 0))
        return resolution

    return run


@pytest.mark.parametrize(
    ("y", "width", "loss", "message"),
    [
        (Y, 2, SPARSE, "one is 2, but its 2 outputs"),
        (Y - 1, 3, keras.losses.SparseCategoricalCrossentropy(), "one is -1"),
        (Y, 1, "binary_crossentropy", "from 0 to 1"),
        (np.eye(3)[Y], 3, SPARSE, "one-hot"),
        (Y, 3, keras.losses.categorical_crossentropy, "For class numbers"),
        (np.array(list("abc"))[Y], 3, SPARSE, "Encode them"),
        (np.array(list("abc"), object)[Y], 3, SPARSE, "Encode them"),
        ({"b": Y, "a": Y % 2}, 2, {"a": SPARSE, "b": SPARSE}, "one is 2"),
    ],
)
def test_labels_that_do_not_fit_are_refused(probe, y, width, loss, message):
    with pytest.raises(InputError, match=message):
        probe(y, width, loss)


@pytest.mark.parametrize(
    ("y", "width", "loss"),
    [
        (Y[:, None], 3, SPARSE),
        (Y, 2, keras.losses.SparseCategoricalCrossentropy(ignore_class=2)),
        (Y / 2, 1, "binary_crossentropy"),
        (Y > 0, 1, keras.losses.BinaryCrossentropy()),
        (np.full((6, 4), 0.25), 4, "categorical_crossentropy"),
        (Y, 1, "mse"),
        ({"b": Y, "a": Y % 2}, 2, {"a": SPARSE, "b": "mse"}),
    ],
)
def test_labels_that_fit_pass(probe, y, width, loss):
    assert probe(y, width, loss).error is None
