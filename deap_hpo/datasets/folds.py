"""Cross-validation: each row is validated on exactly once."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from deap_hpo.datasets.dataset import Dataset, Split, arrays_in, map_arrays
from deap_hpo.datasets.splitting import count_rows, strata
from deap_hpo.errors import InputError


def folds_of(data: Dataset, count: int) -> list[tuple[Split, Split]]:
    """Deal the training and validation rows into stratified folds. Return each one's rest, and itself."""
    pool = Split(*map(_joined, data.train, data.validation, strict=True))
    rows = count_rows(pool)
    if rows < count:
        raise InputError(f"{rows} examples are too few for {count} folds.")
    shuffled = np.random.RandomState(0).permutation(rows)
    by_class = shuffled[np.argsort(strata(pool, rows)[shuffled], kind="stable")]
    fold = np.empty(rows, int)
    fold[by_class] = np.arange(rows) % count
    return [(pool.take(fold != number), pool.take(fold == number)) for number in range(count)]


def _joined(first: Any, second: Any) -> Any:
    others: Iterator[Any] = iter(arrays_in(second))
    return map_arrays(lambda array: np.concatenate([array, next(others)]), first)
