"""One epoch of one padded network, mapped over many. No number passes from one to another."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import keras

from deap_hpo.training.stack.blueprint import ACTIVATIONS, Form
from deap_hpo.training.stack.rules import Rule

Array = Any


class State(NamedTuple):
    """What training changes. The lists hold a kernel and a bias for each layer."""

    weights: list[Array]
    first: list[Array]
    second: list[Array]
    steps: Array
    seeds: Array  # of the dropout before each layer


class Settings(NamedTuple):
    widths: Array  # of each hidden layer; 0 for one that is only padding
    activations: Array  # places in `ACTIVATIONS`
    kept: Array  # the share that the dropout before each layer keeps
    rule: Rule


@partial(jax.jit, static_argnums=(0, 1), donate_argnums=2)
def run_epoch(
    form: Form, batch_sizes: tuple[int, int], state: State, settings: Settings, orders: Array, *splits: Any
) -> tuple[State, dict[str, Array]]:
    """Train each network on the rows in its order, and validate it."""
    train, validation = splits

    def one(state: State, settings: Settings, order: Array) -> tuple[State, dict[str, Array]]:
        state, logs = _pass(form, settings, state, train, order, batch_sizes[0], training=True)
        rows = jnp.arange(len(validation[0]))
        _, checked = _pass(form, settings, state, validation, rows, batch_sizes[1], training=False)
        return state, logs | {f"val_{name}": value for name, value in checked.items()}

    return jax.vmap(one)(state, settings, orders)


def _pass(
    form: Form, settings: Settings, state: State, data: Any, order: Array, batch_size: int, training: bool
) -> tuple[State, dict[str, Array]]:
    def step(carried: tuple[State, list[Array]], rows: Array) -> tuple[Any, dict[str, Array]]:
        state, totals = carried
        x, y, sample_weight = keras.utils.unpack_x_y_sample_weight(tuple(array[rows] for array in data))

        def judge(weights: list[Array]) -> tuple[Array, Array]:
            predicted = _predict(form, settings, weights, x, state.seeds if training and form.drops else None)
            return form.model._compile_loss(y, predicted, sample_weight), predicted

        if training:
            (loss, predicted), gradients = jax.value_and_grad(judge, has_aux=True)(state.weights)
            state = _updated(state, settings.rule, gradients)
        else:
            loss, predicted = judge(state.weights)
        logs, totals = form.model._update_metrics_variables(totals, loss, x, y, predicted, sample_weight)
        return (state, totals), logs

    carried = state, [jnp.zeros(total.shape, total.dtype) for total in form.model.metrics_variables]
    whole = len(order) // batch_size * batch_size
    for batches in (order[:whole].reshape(-1, batch_size), order[None, whole:]):
        if batches.size:
            carried, logs = jax.lax.scan(step, carried, batches)
    return carried[0], {name: values[-1].mean() for name, values in logs.items()}


def _predict(form: Form, settings: Settings, weights: list[Array], x: Array, seeds: Array | None) -> Array:
    for layer in form.before:
        x = layer(x)
    x, width = x.astype("float32"), x.shape[1]
    for depth, (kernel, bias) in enumerate(zip(weights[::2], weights[1::2], strict=True)):
        kept = x if seeds is None else _dropout(x, width, settings.kept[depth], seeds[depth])
        sums = kept @ kernel + bias
        if depth == len(settings.widths):
            break
        units = settings.widths[depth]
        activated = jax.lax.switch(settings.activations[depth], ACTIVATIONS, sums)
        activated = jnp.where(jnp.arange(form.width) < units, activated, 0)
        x = jnp.where(units > 0, activated, x) if depth else activated
        width = jnp.where(units > 0, units, width)
    x = form.last.activation(sums)
    for layer in form.after:
        x = layer(x)
    return x


def _dropout(x: Array, width: Array, kept: Array, seed: Array) -> Array:
    """JAX draws a number from its place in the flattened array, so the unpadded places give Keras's mask."""
    places = jnp.arange(len(x))[:, None] * width + jnp.arange(x.shape[1])
    draws = jax.random.uniform(seed, (x.size,))
    return jnp.where(draws[places] < kept, x / kept, 0)


def _updated(state: State, rule: Rule, gradients: list[Array]) -> State:
    steps = state.steps + 1
    update = partial(rule.update, steps.astype("float32"))
    weights, first, second = zip(
        *map(update, state.weights, gradients, state.first, state.second, strict=True), strict=True
    )
    return State(list(weights), list(first), list(second), steps, state.seeds.at[:, 1].add(1))


@partial(jax.jit, static_argnums=1)
def repeated(state: State, count: int) -> State:
    return jax.tree.map(lambda array: jnp.broadcast_to(array, (count, *array.shape)), state)


@partial(jax.jit, donate_argnums=0)
def put(states: State, seat: int, state: State) -> State:
    return jax.tree.map(lambda arrays, array: arrays.at[seat].set(array), states, state)


@jax.jit
def take(states: Any, seat: int) -> Any:
    return jax.tree.map(lambda arrays: arrays[seat], states)
