import json

import numpy as np
import pytest

from deap_hpo.datasets import load_dataset
from deap_hpo.errors import InputError


def test_digits_are_scikit_learns_in_three_splits():
    from sklearn.datasets import load_digits

    data, original = load_dataset("digits"), load_digits()
    splits = (data.train, data.validation, data.test)
    assert [split.x.shape for split in splits] == [(1079, 8, 8, 1), (359, 8, 8, 1), (359, 8, 8, 1)]
    assert (data.train.x.dtype, data.train.y.dtype, data.classes) == (np.float32, np.int32, 10)
    ours = sorted((*x.ravel() * 16, y) for split in splits for x, y in zip(split.x, split.y, strict=True))
    assert np.array_equal(ours, sorted((*x, y) for x, y in zip(original.data, original.target, strict=True)))
    assert json.loads(json.dumps(data.preprocessing)) == data.preprocessing
    assert load_dataset("digits").fingerprint() == data.fingerprint()


def test_caps_shrink_their_splits_only():
    data = load_dataset("digits", train_size=100, validation_size=10**6)
    assert [len(split.x) for split in (data.train, data.validation, data.test)] == [100, 359, 359]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("omniglott", {}, "Did you mean 'omniglot'"),
        ("omniglot", {"sise": 28}, "Did you mean 'size'"),
        ("omniglot", {"size": "28"}, "size takes int"),
        ("omniglot", {"size": True}, "size takes int"),
        ("omniglot", {"crop": 1}, "crop takes bool"),
        ("omniglot", {"size": 500}, "between 1 and 105"),
        ("digits", {"train_size": 0}, "at least 1"),
        ("digits", {"target": "label"}, "not a table"),
        ("absent.csv", {}, "absent.csv does not exist"),
        (__file__, {}, "is not a table"),
    ],
)
def test_mistakes_are_named(source, options, message):
    with pytest.raises(InputError, match=message):
        load_dataset(source, **options)
