"""Shuffled splits that keep the proportions of the classes."""

from collections.abc import Mapping

import numpy as np

from deap_hpo.datasets.dataset import Split, arrays_in
from deap_hpo.errors import InputError

# What users call the splits in their files.
SPLIT_NAMES = {"train": ["train", "training"], "validation": ["val", "valid", "validation"], "test": ["test"]}
MIN_EXAMPLES = 10
MAX_HELD_OUT = 20_000  # more would hardly sharpen a score


def hold_out(split: Split, share: float = 0.2, seed: int = 0, stratify: bool = True) -> tuple[Split, Split]:
    """Return the rows that are kept and the rows that are held out."""
    if not 0 < share < 1:
        raise InputError(f"The share to hold out lies between 0 and 1, not {share}.")
    rows = count_rows(split)
    if rows < 2:
        raise InputError(f"Too few examples to hold some out for validation: there are {rows}.")
    count = min(max(round(share * rows), 1), rows - 1)
    random = np.random.RandomState(seed)  # unlike Generator, its stream is the same in every NumPy release
    classes = strata(split, rows) if stratify else np.zeros(rows, int)
    # A class of one is better learnt than tested, as long as such classes are the exception.
    shared = np.flatnonzero(np.bincount(classes)[classes] > 1)
    candidates = shared if len(shared) >= max(0.8 * rows, 2 * count) else np.arange(rows)
    held = candidates[_draw(classes[candidates], count, random)]
    kept = random.permutation(np.setdiff1d(np.arange(rows), held))
    return split.take(kept), split.take(held)


def completed(given: Mapping[str, Split], stratify: bool = True) -> list[Split]:
    """Return train, validation and test. Each that is not given is a fifth of the training rows."""
    splits, rows = dict(given), count_rows(given["train"])
    for role in ("test", "validation"):
        if role not in splits:
            if rows < MIN_EXAMPLES:
                raise InputError(f"{rows} examples are too few to split: it takes {MIN_EXAMPLES}.")
            share = min(rows / 5, MAX_HELD_OUT) / count_rows(splits["train"])
            splits["train"], splits[role] = hold_out(splits["train"], share, stratify=stratify)
    return [splits[role] for role in SPLIT_NAMES]


def subsample(split: Split, size: int) -> Split:
    """Return at most `size` rows, always the same ones."""
    rows = count_rows(split)
    if rows <= size:
        return split
    return split.take(_draw(strata(split, rows), size, np.random.RandomState(0)))


def count_rows(split: Split) -> int:
    """Return the number of examples, on which all arrays must agree."""
    lengths: list[tuple[str, int]] = []
    for name, part in zip(split._fields, split, strict=True):
        for array in arrays_in(part):
            if not (isinstance(array, list | tuple) or len(getattr(array, "shape", ()))):
                raise InputError(f"{name} must be an array with the rows first, not {type(array).__name__}.")
            lengths.append((name, len(array)))
    if len({length for _, length in lengths}) > 1:
        listed = ", ".join(f"{name} has {length}" for name, length in lengths)
        raise InputError(f"The arrays differ in their number of rows: {listed}.")
    return lengths[0][1] if lengths else 0


def _draw(classes: np.ndarray, count: int, random: np.random.RandomState) -> np.ndarray:
    """Line the rows up by class and take them at even steps: each class gets its share, to within one."""
    shuffled = random.permutation(len(classes))
    lined_up = shuffled[np.argsort(classes[shuffled], kind="stable")]
    steps = (np.arange(count) * len(classes) + random.randint(len(classes))) // count
    return random.permutation(lined_up[steps])


def strata(split: Split, rows: int) -> np.ndarray:
    """Number the classes of the first output that has any. Without one, all rows are of one class."""
    for output in arrays_in(split.y):
        y = np.asarray(output).reshape(rows, -1)
        numeric = y.dtype.kind in "biuf"
        if y.shape[1] == 1 and (not numeric or y.dtype.kind == "b" or np.array_equal(y, np.round(y))):
            return np.unique(y[:, 0] if numeric else y[:, 0].astype(str), return_inverse=True)[1]
        if numeric and ((y == 0) | (y == 1)).all() and (y.sum(axis=1) == 1).all():
            return y.argmax(axis=1)
    return np.zeros(rows, int)
