import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from deap_hpo.datasets.dataset import Split
from deap_hpo.datasets.folds import folds_of
from deap_hpo.errors import InputError
from deap_hpo.training.given_data import first_gap, given_dataset

X, Y = np.arange(40.0).reshape(20, 2), np.arange(20) % 2


def dataset(*train, validation=None, folds=None):
    return given_dataset(Split(*train), validation, None, 0.2, folds)


def test_a_table_of_mixed_types_becomes_numbers():
    data = dataset(pd.DataFrame({"size": X[:, 0], "flag": Y == 1}), pd.Series(Y), list(range(20)))
    assert data.train.x.dtype == "float32" and len(data.validation.sample_weight) == 4
    np.testing.assert_array_equal(data.train.x[:, 0], 2 * data.train.sample_weight)


@pytest.mark.parametrize(
    ("train", "options", "message"),
    [
        ((X, Y[:5]), {}, "number of rows"),
        ((X[:0], Y[:0]), {}, "no rows"),
        (("digits", Y), {}, "must be an array"),
        (([[1], [1, 2]], [0, 1]), {}, "not an array of numbers"),
        ((sparse.csr_matrix(X), Y), {}, "toarray"),
        ((X, None, Y), {}, "no y"),
        ((X, Y), {"validation": X}, "is a tuple"),
        ((X, Y), {"validation": (X, Y), "folds": 3}, "folds"),
        ((lambda: None,), {}, "give validation_data"),
        ((lambda: None, Y), {}, "must hold y"),
    ],
)
def test_bad_data_is_refused(train, options, message):
    with pytest.raises(InputError, match=message):
        dataset(*train, **options)


def test_a_test_set_of_another_shape_is_refused():
    given_dataset(Split(X, Y), None, (X, Y[:, None]), 0.2, None)
    with pytest.raises(InputError, match=r"x has the shape \(4,\), but in the training data \(2,\)"):
        given_dataset(Split(X, Y), None, (np.hstack([X, X]), Y), 0.2, None)


def test_the_first_gap_is_found():
    assert first_gap("It", (X, Y)) is None
    assert "in x, first in row 3 " in first_gap("It", ({"a": np.where(X > 6, np.nan, X)}, Y))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 3), min_size=6, max_size=40), st.integers(2, 6))
def test_folds_validate_on_each_row_once_and_share_out_the_classes(labels, count):
    y = np.array(labels)
    folds = folds_of(dataset({"row": np.arange(len(y))}, y), count)
    assert sorted(row for _, held in folds for row in held.x["row"]) == list(range(len(y)))
    for kept, held in folds:
        assert sorted([*kept.x["row"], *held.x["row"]]) == list(range(len(y)))
        np.testing.assert_array_equal(held.y, y[held.x["row"]])
        assert (abs(np.bincount(held.y, minlength=4) - np.bincount(y, minlength=4) / count) < 1).all()
