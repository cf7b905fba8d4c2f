"""Gives a model its variables from the shape of the data, without running it."""

import math
from typing import Any

import keras

from deap_hpo.datasets.dataset import Split
from deap_hpo.training.streams import is_py_dataset, is_tf_dataset


def build_layers(model: keras.Model, split: Split) -> None:
    """Many models have no `Input` layer. One that only has its own steps gets its variables in them."""
    if _has_call(model) and not all(layer.built for layer in model._flatten_layers()):
        x, _, _ = keras.utils.unpack_x_y_sample_weight(_symbolic_batch(split))
        model(x)
    model.built = True


def build_for_training(model: keras.Model, split: Split) -> None:
    """Make the variables of the metrics and the optimizer too, so that a paused training can be restored."""
    build_layers(model, split)
    # A step of the model's own may use the loss in another way, or not at all. JAX cannot wait to see.
    if type(model).train_step is keras.Model.train_step or keras.backend.backend() == "jax":
        model._symbolic_build(data_batch=_symbolic_batch(split))


def symbolic_outputs(model: keras.Model, split: Split) -> Any:
    outputs = list(getattr(model, "outputs", ()))
    if len(outputs) == 1 and not keras.tree.is_nested(model.loss):
        return outputs[0]  # known already, so nothing is traced
    return model(keras.utils.unpack_x_y_sample_weight(_symbolic_batch(split))[0])


def count_parameters(model: keras.Model) -> int:
    return sum(math.prod(weight.shape) for weight in model.weights)


def _has_call(model: keras.Model) -> bool:
    return type(model).call is not keras.Model.call


def _symbolic_batch(split: Split) -> Any:
    if is_tf_dataset(split.x):
        batch = split.x.element_spec
    else:
        batch = split.x[0] if is_py_dataset(split.x) else keras.utils.pack_x_y_sample_weight(*split)
    return keras.tree.map_structure(_symbolic, batch)


def _symbolic(like: Any) -> keras.KerasTensor | None:
    if like is None:
        return None
    text = like.dtype == object or getattr(like.dtype, "kind", None) in ("U", "S")
    dtype = "string" if text else keras.backend.standardize_dtype(like.dtype)
    held_as = {
        "float64": keras.config.floatx(),
        "int64": keras.backend.result_type("int64"),
    }  # JAX narrows it
    return keras.KerasTensor((None, *like.shape[1:]), held_as.get(dtype, dtype))
