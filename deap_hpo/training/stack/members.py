"""Networks that take their epochs together. Their variables lie in the stack until Keras needs them."""

from collections.abc import Hashable
from typing import Any
from weakref import WeakValueDictionary

import jax
import numpy as np

from deap_hpo.training.epochs import Epochs, Residents, row_order
from deap_hpo.training.fit_call import FitCall
from deap_hpo.training.saving import Weights
from deap_hpo.training.stack import program
from deap_hpo.training.stack.blueprint import ACTIVATIONS, Blueprint, round_up
from deap_hpo.training.stack.program import Settings, State
from deap_hpo.training.stack.rules import Rule, moments_of

SPARE_NUMBERS = 2**24  # that empty seats may take
_stacks: WeakValueDictionary[Hashable, Stack] = WeakValueDictionary()


class Member(Epochs):
    """The epochs of one network. The first member to `run` one does so for all that have announced theirs."""

    def __init__(self, blueprint: Blueprint, call: FitCall, residents: Residents, seed: int) -> None:
        super().__init__(blueprint.form.model, call, seed)
        self.blueprint = blueprint
        self.seated = False  # if so, the model's own variables are out of date
        sizes = call.batch_size, call.validation_batch_size
        arrays = [id(part) for split in (call.train, call.validation) for part in split or ()]
        key = blueprint.form, sizes, *arrays, repr(call.options)
        self._stack = _stacks.get(key) or _stacks.setdefault(key, Stack(residents.for_call(call), sizes))

    def announce(self, epoch: int) -> None:
        self._stack.orders[self] = row_order(self._call, self._seed, epoch).astype(np.int32)

    def run(self, epoch: int) -> dict[str, float]:
        if self in self._stack.orders:
            self._stack.advance()
        return self._stack.logs.pop(self)

    def weights(self) -> Weights:
        return self._unpadded(self._stack.take(self, "weights")) if self.seated else super().weights()

    def settle(self) -> None:
        if not self.seated:
            return
        state, self.seated = self._stack.take(self), False
        for variables, arrays in zip(self._variables, state[:3], strict=True):
            for variable, value in zip(variables, self._unpadded(arrays), strict=False):
                variable.assign(value)
        self._model.optimizer.iterations.assign(state.steps)
        for dropout, seed in zip(self._spread(self.blueprint.dropouts, None), state.seeds, strict=True):
            if dropout:
                dropout.seed_generator.state.assign(seed)

    def state(self) -> State:
        """The model's variables, padded with zeros."""
        kernels = [self.blueprint.dense[0].kernel.shape[0], *[self.blueprint.form.width] * self._stack.depth]
        widths = [*kernels[1:], self.blueprint.dense[-1].units]
        shapes = [shape for pair in zip(kernels, widths, strict=True) for shape in (pair, pair[1:])]
        groups = [[np.zeros(shape, np.float32) for shape in shapes] for _ in self._variables]
        for variables, arrays in zip(self._variables, groups, strict=True):
            values = jax.device_get([variable.value for variable in variables])
            for value, place in zip(values, self._unpadded(arrays), strict=False):
                place[...] = value
        dropouts = self._spread(self.blueprint.dropouts, None)
        seeds = [each.seed_generator.state.numpy() if each else (0, 0) for each in dropouts]
        weights, first, second = groups
        steps = np.array(self._model.optimizer.iterations.numpy(), np.int32)
        return State(weights, first, second, steps, np.array(seeds, np.uint32))

    def settings(self) -> Settings:
        *hidden, _ = self._spread(self.blueprint.dense, None)
        return Settings(
            [layer.units if layer else 0 for layer in hidden],
            [ACTIVATIONS.index(layer.activation) if layer else 0 for layer in hidden],
            [1.0 - each.rate if each else 1.0 for each in self._spread(self.blueprint.dropouts, None)],
            Rule.of(self._model.optimizer),
        )

    @property
    def _variables(self) -> list[list[Any]]:
        return [self._model.trainable_variables, *moments_of(self._model.optimizer)]

    def _spread(self, each_layer: list[Any], padding: Any) -> list[Any]:
        """The padding layers come between the hidden ones and the output."""
        *hidden, last = each_layer
        return [*hidden, *[padding] * (self._stack.depth - len(hidden)), last]

    def _unpadded(self, arrays: list[np.ndarray]) -> Weights:
        shapes = [weight.shape for layer in self.blueprint.dense for weight in (layer.kernel, layer.bias)]
        used = arrays[: len(shapes) - 2] + arrays[-2:]
        return [array[tuple(map(slice, shape))] for array, shape in zip(used, shapes, strict=True)]


class Stack:
    def __init__(self, splits: tuple[Any, Any], batch_sizes: tuple[int, int]) -> None:
        self.orders: dict[Member, np.ndarray] = {}  # the rows of the epochs that have been announced
        self.logs: dict[Member, dict[str, float]] = {}  # of those that have been run
        self.depth = 0
        self._splits, self._batch_sizes = splits, batch_sizes
        self._seats: dict[Member, int] = {}
        self._states: Any = None

    def advance(self) -> None:
        members = list(self.orders)
        regroup = not self._seats.keys() >= set(members) or 4 * len(members) <= len(self._seats) > 16
        for member in self._seats:
            if regroup or member not in self.orders:
                member.settle()
        if regroup:
            self._seats = {member: seat for seat, member in enumerate(members)}
            self.depth = max(member.blueprint.depth for member in members)
            self._states = program.repeated(members[0].state(), _seats_for(members))
        # A seat that is empty repeats the first member's work, and nobody reads it.
        inputs = [(members[0].settings(), self.orders[members[0]])] * len(self._states.steps)
        for member in members:
            inputs[self._seats[member]] = member.settings(), self.orders.pop(member)
            if not member.seated:
                self._states = program.put(self._states, self._seats[member], member.state())
                member.seated = True
        settings, orders = zip(*inputs, strict=True)
        self._states, logs = program.run_epoch(
            members[0].blueprint.form,
            self._batch_sizes,
            self._states,
            _stacked(settings),
            np.stack(orders),
            *self._splits,
        )
        logs = jax.device_get(logs)
        for member in members:
            self.logs[member] = {name: float(values[self._seats[member]]) for name, values in logs.items()}

    def take(self, member: Member, part: str | None = None) -> Any:
        states = getattr(self._states, part) if part else self._states
        return jax.device_get(program.take(states, self._seats[member]))


def _stacked(settings: tuple[Settings, ...]) -> Settings:
    widths, activations, kept, rules = (np.array(field) for field in zip(*settings, strict=True))
    return Settings(widths, activations, kept, Rule(*rules.T))


def _seats_for(members: list[Member]) -> int:
    """Each number of seats is a program to compile, and a few small empty ones cost next to nothing."""
    spare = SPARE_NUMBERS // max(member.blueprint.footprint for member in members)
    return 1 if len(members) == 1 else round_up(len(members), min(max(spare, 1), 16))
