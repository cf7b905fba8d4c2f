"""Whether a user's targets are classes or quantities."""

import numpy as np

from deap_hpo.datasets.notes import note
from deap_hpo.errors import InputError, unknown

TASKS = ("auto", "classification", "regression")
MAX_INFERRED_CLASSES = 20  # whole numbers with more values than this are taken for quantities


def encode_targets(values: np.ndarray, task: str, subject: str) -> tuple[np.ndarray, list[str] | None]:
    """Return class numbers and their labels, or a column of quantities and None."""
    if task not in TASKS:
        raise unknown("task", task, TASKS)
    numeric = values.dtype.kind in "iuf"
    distinct, classes = np.unique(values, return_inverse=True)
    if len(distinct) < 2:
        raise InputError(f"{subject} has fewer than two different values, so there is nothing to learn.")
    if task == "auto":
        task = _infer_task(distinct, len(values), subject) if numeric else "classification"
    if task == "regression":
        if not numeric:
            raise InputError(
                f"{subject} holds text, such as {str(distinct[-1])!r}; regression needs numbers."
            )
        return values.astype(np.float32)[:, None], None
    if len(distinct) > len(values) / 2:
        raise InputError(
            f"{subject} has {len(distinct):,} different values in {len(values):,} rows, such as "
            f"{str(distinct[-1])[:60]!r}: too few examples of each to learn them as classes."
        )
    labels = [str(label).removesuffix(".0") if numeric else str(label) for label in distinct]
    if lonely := [label for label, count in zip(labels, np.bincount(classes), strict=True) if count == 1]:
        note(f"{subject} has classes of one example, which may be slips: {', '.join(map(repr, lonely[:5]))}.")
    return classes.astype(np.int32), labels


def _infer_task(distinct: np.ndarray, rows: int, subject: str) -> str:
    if not np.array_equal(distinct, np.round(distinct)):
        return "regression"
    few = len(distinct) <= min(MAX_INFERRED_CLASSES, rows / 4)
    task, other = ("classification", "regression") if few else ("regression", "classification")
    if len(distinct) > 2:
        note(f"{subject} holds {len(distinct):,} whole numbers: {task}. Or --set data_options.task={other}.")
    return task
