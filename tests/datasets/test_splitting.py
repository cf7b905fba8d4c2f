import numpy as np
import pytest

from deap_hpo.datasets.dataset import Split
from deap_hpo.datasets.splitting import completed, hold_out, subsample
from deap_hpo.errors import InputError


@pytest.mark.parametrize("seed", range(20))
def test_every_row_lands_once_and_every_class_keeps_its_share(seed):
    random = np.random.default_rng(seed)
    counts, share = random.integers(2, 40, random.integers(2, 9)), random.uniform(0.1, 0.5)
    y = np.repeat(np.arange(len(counts)), counts)
    kept, held = hold_out(Split(np.arange(len(y)), y), share, seed)
    assert sorted([*kept.x, *held.x]) == list(range(len(y)))
    assert (y[kept.x] == kept.y).all() and (y[held.x] == held.y).all()
    assert len(held.y) == round(share * len(y))
    assert np.abs(np.bincount(held.y, minlength=len(counts)) - counts * len(held.y) / len(y)).max() < 1


@pytest.mark.parametrize(
    "spell",
    [
        np.eye(2).__getitem__,
        np.array(["a", "b"], object).__getitem__,
        np.float32,
        np.bool_,
        np.ndarray.tolist,
    ],
)
def test_labels_of_any_kind_are_stratified(spell):
    y = np.repeat([0, 1], [90, 10])
    for seed in range(5):
        assert hold_out(Split(y, spell(y)), seed=seed)[1].x.sum() == 2


def test_a_class_of_one_is_trained_on():
    y = np.array([0] * 10 + [1] * 10 + [2])
    assert all(2 in hold_out(Split(y, y), seed=seed)[0].y for seed in range(20))


def test_quantities_are_shuffled_and_the_seed_decides_how():
    data = Split(np.arange(100), np.linspace(0, 1, 100))
    first, again, other = (hold_out(data, seed=seed)[1].x for seed in (0, 0, 1))
    assert list(first) == list(again) != list(other)
    assert first.min() < 30 and first.max() > 70


def test_nested_arrays_stay_aligned():
    rows = np.arange(20)
    _, held = hold_out(Split({"a": rows, "b": rows[:, None]}, [rows % 2, rows * 0.5], rows))
    assert list(held.x["a"]) == list(held.x["b"][:, 0]) == list(held.y[1] * 2) == list(held.sample_weight)


@pytest.mark.parametrize(
    ("split", "message"),
    [
        (Split(np.zeros(5), np.zeros(4)), "x has 5, y has 4"),
        (Split(np.zeros(1), np.zeros(1)), "Too few"),
        (Split(iter([1, 2])), "x must be an array"),
    ],
)
def test_unusable_examples_are_refused(split, message):
    with pytest.raises(InputError, match=message):
        hold_out(split)


def test_a_subsample_is_balanced():
    y = np.repeat([0, 1, 2], 50)
    assert list(np.bincount(subsample(Split(y, y), 30).y)) == [10, 10, 10]


def test_only_the_splits_that_are_not_given_are_cut():
    train, test = Split(np.arange(100)), Split(np.arange(100, 107))
    assert [len(split.x) for split in completed({"train": train})] == [60, 20, 20]
    assert [len(split.x) for split in completed({"train": train, "test": test})] == [80, 20, 7]
