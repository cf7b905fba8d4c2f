import numpy as np

from deap_hpo.datasets.dataset import Dataset, Split


def fingerprint(x, y=None):
    return Dataset(Split(x, y), Split(np.zeros(2))).fingerprint()


def test_the_fingerprint_sees_values_shapes_and_structure():
    x = np.arange(6.0)
    variants = [x, x + (x == 3), x.reshape(3, 2), x.view(np.int64), [x], [x, x], {"a": x}, {"b": x}]
    prints = [fingerprint(variant) for variant in variants] + [fingerprint(x, x)]
    assert len(set(prints)) == len(prints)


def test_the_fingerprint_ignores_how_values_lie_in_memory():
    x = np.arange(6.0).reshape(2, 3)
    assert fingerprint(x) == fingerprint(np.asfortranarray(x))
    assert fingerprint({"a": x, "b": -x}) == fingerprint({"b": -x, "a": x})
    assert fingerprint(np.array(["ab", "c"], object)) == fingerprint(np.array(["ab", "c"], "U9"))
    assert fingerprint(np.array(["ab", "c"], object)) != fingerprint(np.array(["a", "bc"], object))
