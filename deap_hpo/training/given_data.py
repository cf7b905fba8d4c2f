"""Turns the data that `tune` is given into a `Dataset`, or says what is wrong with it."""

from typing import Any

import numpy as np

from deap_hpo.datasets.dataset import Dataset, Split, arrays_in, map_arrays
from deap_hpo.datasets.splitting import count_rows, hold_out
from deap_hpo.errors import InputError
from deap_hpo.training.streams import Stream, as_stream


def given_dataset(
    train: Split, validation_data: Any, test_data: Any, validation_split: float, folds: int | None
) -> Dataset:
    train = _split("The training data", train)
    test = None if test_data is None else _split("test_data", test_data)
    streamed = isinstance(train.x, Stream)
    if folds and (streamed or validation_data is not None):
        raise InputError(
            "folds are cut from the arrays x and y, so they go with no stream or validation_data."
        )
    if validation_data is not None:
        data = Dataset(train, _split("validation_data", validation_data), test)
    elif streamed:
        raise InputError("No rows can be held out of a stream, so give validation_data too.")
    else:
        data = Dataset(*hold_out(train, validation_split), test)
    _check_test_shapes(data)
    return data


def first_gap(name: str, data: Any) -> str | None:
    """Say where the first NaN or infinity is. Some models mask them, so they are no fault by themselves."""
    for part, nest in _split(name, data)._asdict().items():
        for array in arrays_in(nest):
            if isinstance(array, np.ndarray) and array.dtype.kind == "f":
                rows = np.nonzero(~np.isfinite(array))[0]
                if len(rows):
                    return f"{name} has NaN or infinity in {part}, first in row {rows[0]} (counting from 0)."
    return None


def _check_test_shapes(data: Dataset) -> None:
    """The test set is first used when the search is over, which is too late to learn of this."""
    splits = data.train, data.validation, data.test
    if any(split is None or isinstance(split.x, Stream) for split in splits):
        return
    for part in ("x", "y"):
        train, validation, test = (_example_shapes(getattr(split, part)) for split in splits)
        if train == validation != test:  # where those two differ, the model takes several shapes
            found, expected = (", ".join(map(str, shapes)) or None for shapes in (test, train))
            raise InputError(
                f"In test_data, an example's {part} has the shape {found}, but in the training data "
                f"{expected}. If that is meant, give it as a stream."
            )


def _example_shapes(nest: Any) -> list[tuple[int, ...]]:
    """Without axes of length 1, which Keras adds and drops as needed."""
    return [tuple(size for size in array.shape[1:] if size != 1) for array in arrays_in(nest)]


def _split(name: str, data: Any) -> Split:
    if stream := as_stream(data):
        return Split(stream)
    if not isinstance(data, tuple | list) or not 1 <= len(data) <= 3:
        raise InputError(f"{name} is a tuple (x, y) or (x, y, sample_weight), or a stream of batches.")
    x, y, sample_weight = Split(*data)
    if stream := as_stream(x):
        if y is not None or sample_weight is not None:
            raise InputError(f"{name} is a stream, so its batches must hold y and any sample weights.")
        return Split(stream)
    if y is None and sample_weight is not None:
        raise InputError(f"{name} has sample weights but no y.")
    split = Split(*(map_arrays(_array, part) for part in (x, y, sample_weight)))
    if count_rows(split) == 0:
        raise InputError(f"{name} has no rows.")
    return split


def _array(data: Any) -> Any:
    if hasattr(data, "toarray"):
        raise InputError("A sparse matrix cannot be used as it is. Pass matrix.toarray(), or a PyDataset.")
    if not (isinstance(data, list | tuple) or hasattr(data, "__array__")):
        return data  # `count_rows` names it
    try:
        array = np.asarray(data)
        if array.dtype == object and not all(isinstance(value, str | bytes) for value in array.flat):
            return array.astype("float32")  # a table whose columns differ in type
    except (TypeError, ValueError) as error:
        raise InputError(f"The data is not an array of numbers, nor one of text: {error}") from None
    return array
