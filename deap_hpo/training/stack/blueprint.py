"""Reads a Keras model as a plain stack of dense layers, if it is one. Anything unusual trains alone."""

import itertools
import json
import math
import re
from dataclasses import dataclass, field
from typing import Any

import keras
import numpy as np
from keras import activations, layers
from keras.src.models.functional import Functional

from deap_hpo.training.backends import backend
from deap_hpo.training.epochs import Residents
from deap_hpo.training.fit_call import FitCall
from deap_hpo.training.fit_epochs import needs_fit
from deap_hpo.training.stack.rules import is_plain

ACTIVATIONS = [
    activations.get(name)
    for name in ("linear", "relu", "leaky_relu", "elu", "selu", "tanh", "sigmoid", "silu", "gelu")
]
WIDTH_STEP, DEPTH_STEP = 128, 4  # coarse, so that few programs serve a whole search
LARGEST = 10_000_000  # numbers; a network of more fills a card by itself

_LETTERS = {layers.Flatten: "f", layers.Rescaling: "s", layers.Dropout: "o", layers.Dense: "D"}
_PLAIN = re.compile(r"(?P<before>[fs]*)(?P<body>(o?D){2,})(?P<after>s*)")
_HOOKS = {"call", "train_step", "test_step", "compute_loss", "compute_metrics"}


@dataclass(frozen=True)
class Form:
    """What the networks of one program have in common. One of them lends it its ends, loss and metrics."""

    description: str
    width: int
    drops: bool
    model: keras.Model = field(compare=False)
    before: list[layers.Layer] = field(compare=False)
    after: list[layers.Layer] = field(compare=False)
    last: layers.Dense = field(compare=False)


@dataclass(frozen=True)
class Blueprint:
    form: Form
    dense: list[layers.Dense]  # the output layer too
    dropouts: list[layers.Dropout | None]  # the one before each
    batch_size: int

    @property
    def depth(self) -> int:
        """Of hidden layers, padded."""
        return round_up(len(self.dense) - 1, DEPTH_STEP)

    @property
    def footprint(self) -> int:
        """How many numbers its padded weights and the activations of one batch take."""
        widths = [self.dense[0].kernel.shape[0], *[self.form.width] * self.depth, self.dense[-1].units]
        return sum(map(math.prod, itertools.pairwise(widths))) + self.batch_size * sum(widths)


def blueprint_of(model: keras.Model, call: FitCall, residents: Residents) -> Blueprint | None:
    if not backend.stacks() or needs_fit(model, call) or not _is_chain(model):
        return None
    chain = [layer for layer in model.layers if not isinstance(layer, layers.InputLayer)]
    match = _PLAIN.fullmatch("".join(_LETTERS.get(type(layer), "?") for layer in chain))
    if not (match and all(map(_is_ordinary, chain)) and _has_rows(call, residents, "f" in match["before"])):
        return None
    before, body, after = (chain[slice(*match.span(part))] for part in ("before", "body", "after"))
    dense = [layer for layer in body if isinstance(layer, layers.Dense)]
    *hidden, last = dense
    judges = [model._compile_config.config[name] for name in ("loss", "metrics", "weighted_metrics")]
    known = all(layer.activation in ACTIVATIONS for layer in hidden) and is_plain(model.optimizer)
    if not (known and all(map(_is_stock, keras.tree.flatten([judges, last.activation])))):
        return None
    dropouts = [
        above if isinstance(above, layers.Dropout) and above.rate else None
        for above, layer in itertools.pairwise([None, *body])
        if isinstance(layer, layers.Dense)
    ]
    description = _description(model, judges, [*before, last, *after])
    width = round_up(max(layer.units for layer in hidden), WIDTH_STEP)
    form = Form(description, width, any(dropouts), model, before, after, last)
    blueprint = Blueprint(form, dense, dropouts, max(call.batch_size, call.validation_batch_size))
    return blueprint if blueprint.footprint <= LARGEST else None


def round_up(number: int, step: int) -> int:
    return math.ceil(number / step) * step


def _description(model: keras.Model, judges: list[Any], ends: list[layers.Layer]) -> str:
    """Equal for networks that one program can train."""
    shown = ("units", "activation", "scale", "offset", "data_format")
    settings = [[type(layer).__name__, *(getattr(layer, name, None) for name in shown)] for layer in ends]
    # Some losses and metrics leave arguments out of their configuration.
    arguments = [getattr(judge, "_fn_kwargs", None) for judge in keras.tree.flatten(judges)]
    weights = model._compile_config.config["loss_weights"]
    return json.dumps(keras.saving.serialize_keras_object([settings, judges, arguments, weights]))


def _is_chain(model: keras.Model) -> bool:
    """One input, one output, and nothing between them but its layers, each called once."""
    graph = model._functional if type(model) is keras.Sequential else model
    if type(graph) is not Functional or vars(model).keys() & _HOOKS:
        return False
    calls = [node for nodes in graph._nodes_by_depth.values() for node in nodes]
    if any(map(keras.tree.is_nested, (graph.input, graph.output))) or graph.input.dtype != "float32":
        return False
    # A dropout that is told `training=True` acts in validation too.
    plain = not any(
        call.arguments.kwargs.get("training") is not None or call.arguments.args[1:] for call in calls
    )
    return plain and len(calls) == len(graph.operations) == len(graph.layers)


def _is_ordinary(layer: layers.Layer) -> bool:
    if layer.dtype_policy.name != "float32" or layer.activity_regularizer or vars(layer).keys() & _HOOKS:
        return False
    if isinstance(layer, layers.Dropout):
        return layer.noise_shape is None and layer.rate < 1
    free = [each for each in layer.trainable_weights if not (each.regularizer or each.constraint)]
    return not isinstance(layer, layers.Dense) or len(free) == len(layer.weights) == 2


def _has_rows(call: FitCall, residents: Residents, flattened: bool) -> bool:
    """The search's own arrays, which all networks share, with a row of numbers for each example."""
    return all(
        split is not None
        and isinstance(split.x, np.ndarray)
        and isinstance(split.y, np.ndarray)
        and (split.x.ndim == 2 or flattened)
        and residents.holds(split)
        for split in (call.train, call.validation)
    )


def _is_stock(part: Any) -> bool:
    """A user's function may differ between networks in ways that its name does not show."""
    function = getattr(part, "fn", None) or getattr(part, "_fn", None) or part
    return isinstance(part, str | None) or all(
        getattr(each, "__module__", "").startswith("keras.") for each in (part, function)
    )
