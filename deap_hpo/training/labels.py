"""Refuses labels that Keras's cross-entropies would choke on or, worse, turn into a meaningless score."""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np

from deap_hpo.datasets.dataset import Split
from deap_hpo.errors import InputError
from deap_hpo.training.fit_call import FitCall
from deap_hpo.training.shapes import symbolic_outputs

_KINDS = {
    keras.losses.sparse_categorical_crossentropy: "sparse",
    keras.losses.categorical_crossentropy: "categorical",
    keras.losses.categorical_focal_crossentropy: "categorical",
    keras.losses.binary_crossentropy: "binary",
    keras.losses.binary_focal_crossentropy: "binary",
}
_ROUNDING = 1e-3


def check_labels(model: keras.Model, call: FitCall) -> None:
    """Streams are not read, and a model with steps of its own may mean anything by its labels."""
    hooks = ("train_step", "test_step", "compute_loss")
    if call.train.y is None or any(getattr(type(model), h) is not getattr(keras.Model, h) for h in hooks):
        return
    if not any(map(_kind, keras.tree.flatten(model.loss))):
        return
    outputs = symbolic_outputs(model, call.train)
    names = list(outputs) if isinstance(outputs, Mapping) else getattr(model, "output_names", None) or []
    outputs = _by_output(outputs, names, 1)
    losses = _by_output(model.loss, names, len(outputs))
    for split in filter(None, (call.train, call.validation)):
        for y, output, loss in zip(_by_output(split.y, names, 1), outputs, losses, strict=False):
            checkable = _kind(loss) and isinstance(y, np.ndarray) and isinstance(output, keras.KerasTensor)
            if checkable and (fault := _fault(y, output.shape, loss, split, split is call.train)):
                raise InputError(f"The labels do not fit the model: {fault}")


def _by_output(nest: Any, names: list[str], count: int) -> list[Any]:
    if isinstance(nest, Mapping):
        return [nest.get(name) for name in names]
    return list(nest) if isinstance(nest, list | tuple) else [nest] * count


def _kind(loss: Any) -> str | None:
    if isinstance(loss, str):
        loss = getattr(keras.losses, loss, None)
    function = getattr(loss, "fn", loss) if type(loss).__module__.startswith("keras.") else loss
    return next((kind for stock, kind in _KINDS.items() if function is stock), None)


def _fault(y: np.ndarray, shape: tuple[Any, ...], loss: Any, split: Split, training: bool) -> str | None:
    if y.dtype.kind in "OUST":
        return (
            f"they are text, such as {str(y.flat[0])!r}. Encode them as class numbers first: "
            "names, y = np.unique(y, return_inverse=True)"
        )
    kind, options, width = _kind(loss), getattr(loss, "_fn_kwargs", {}), shape[-1]
    if width is None or options.get("axis", -1) != -1:
        return None
    columns = y.shape[-1] if y.ndim == len(shape) else 1
    if kind == "sparse" and columns > 1:
        return f"they have {columns} columns. For one-hot labels, use categorical_crossentropy."
    if kind != "sparse" and len(shape) == 2 and y.ndim <= 2 and columns != width:
        advice = " For class numbers, use sparse_categorical_crossentropy." if columns == 1 else ""
        return f"they have {columns} column(s), but it has {width} output(s).{advice}"
    # Weights and masks may hide any filler, and targets scaled on the training rows may overshoot in others.
    weighted_out = any(w is not None and not np.all(w) for w in keras.tree.flatten(split.sample_weight))
    if kind == "categorical" or weighted_out or (kind == "binary" and not training):
        return None
    values = y if options.get("ignore_class") is None else y[y != options["ignore_class"]]
    low, high = float(values.min(initial=0)) if len(shape) == 2 else 0, float(values.max(initial=0))
    stray = low if low < -_ROUNDING else high
    if kind == "sparse" and not -_ROUNDING <= stray < width:
        return (
            f"one is {stray:g}, but its {width} outputs stand for the classes 0 to {width - 1}. "
            "Number the classes from 0, and give the last layer a unit for each."
        )
    if kind == "binary" and not -_ROUNDING <= stray <= 1 + _ROUNDING:
        return (
            f"one is {stray:g}, but binary cross-entropy takes labels from 0 to 1. For more than two "
            "classes, use a softmax with a unit for each, and sparse_categorical_crossentropy."
        )
    return None
