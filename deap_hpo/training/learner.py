"""One model in training: its epochs, its callbacks, and all that it needs to go on after a pause."""

import json
import math
from numbers import Real
from typing import Any

import keras
import numpy as np
from keras.src.random.seed_generator import global_seed_generator

from deap_hpo.datasets.splitting import count_rows
from deap_hpo.errors import InputError
from deap_hpo.seeds import seeded
from deap_hpo.training.epochs import CompiledEpochs, Epochs, Residents, as_numbers
from deap_hpo.training.fit_call import FitCall
from deap_hpo.training.fit_epochs import FitEpochs, needs_fit
from deap_hpo.training.saving import Weights, pack, unpack
from deap_hpo.training.shapes import build_for_training
from deap_hpo.training.stack.blueprint import blueprint_of
from deap_hpo.training.streams import is_batched


class Learner:
    def __init__(
        self, model: keras.Model, call: FitCall, residents: Residents, seed: int, stacked: bool
    ) -> None:
        self.model = model
        self.ended = False  # by a callback, or by the epochs that its `fit` asked for
        self._call, self._seed = call, seed
        self._latest: dict[str, float] = {}
        self._shared_seed = global_seed_generator().state  # for layers that have no generator of their own
        build_for_training(model, call.train)
        self._epochs = _epochs_for(model, call, residents, seed, stacked)
        if model.optimizer is not None and not model.optimizer.built and model.trainable_variables:
            model.optimizer.build(model.trainable_variables)
        self._callbacks = keras.callbacks.CallbackList(
            call.callbacks, model=model, verbose=0, epochs=call.epochs, steps=_steps_per_epoch(call)
        )
        model.stop_training = False
        self._callbacks.on_train_begin()

    def begin(self, epoch: int) -> None:
        """This comes apart from `run`, so that networks which train as one can all begin first."""
        if not self.ended:
            with seeded(self._seed, "begin", epoch):
                self._callbacks.on_epoch_begin(epoch)
            self._epochs.announce(epoch)

    def run(self, epoch: int) -> dict[str, float]:
        """Return an epoch's logs. One that has ended repeats its last, while other folds go on."""
        if not self.ended:
            with seeded(self._seed, "epoch", epoch):
                logs = self._epochs.run(epoch)
                for callback in self._call.callbacks:  # one by one, as the list would hide what they log
                    self._epochs.settle()
                    callback.on_epoch_end(epoch, logs)
            self._latest = as_numbers({name: value for name, value in logs.items() if is_numeric(value)})
            self.ended = self.model.stop_training or epoch + 1 >= self._call.epochs
        return self._latest

    def weights(self) -> Weights:
        return self._epochs.weights()

    def finish(self) -> None:
        self._epochs.settle()
        self._callbacks.on_train_end(self._latest)

    def lower_learning_rate(self, factor: float) -> None:
        for optimizer in self._optimizers:
            try:
                optimizer.learning_rate *= factor
            except TypeError:
                raise InputError(
                    "plateau_patience cannot lower a learning rate that follows a LearningRateSchedule. "
                    "Use one or the other."
                ) from None

    def state(self) -> bytes:
        self._epochs.settle()
        notes = json.dumps(
            [self.ended, self._latest, list(map(_counters, self._call.callbacks))], default=float
        )
        return pack([np.array(notes), *(variable.numpy() for variable in self._variables)])

    def restore(self, state: bytes) -> None:
        notes, *values = unpack(state)
        self.ended, self._latest, counters = json.loads(notes.item())
        for callback, own in zip(self._call.callbacks, counters, strict=True):
            vars(callback).update(own)
        for variable, value in zip(self._variables, values, strict=True):
            variable.assign(value)

    @property
    def _optimizers(self) -> list[keras.Optimizer]:
        """A model with its own train step may have several."""
        return [value for value in vars(self.model).values() if isinstance(value, keras.Optimizer)]

    @property
    def _variables(self) -> list[keras.Variable]:
        """More than the weights: dropout's seeds and the optimizer's moments decide the next step too."""
        moments = [variable for optimizer in self._optimizers for variable in optimizer.variables]
        return [*self.model.variables, *moments, self._shared_seed]


def _epochs_for(model: keras.Model, call: FitCall, residents: Residents, seed: int, stacked: bool) -> Epochs:
    if stacked and (blueprint := blueprint_of(model, call, residents)):
        from deap_hpo.training.stack.members import Member  # it imports JAX

        return Member(blueprint, call, residents, seed)
    if needs_fit(model, call):
        return FitEpochs(model, call, seed)
    return CompiledEpochs(model, call, residents, seed)


def _counters(callback: keras.callbacks.Callback) -> dict[str, Any]:
    """Its plain numbers, such as how long it has waited. Keras sets the sign of `min_delta` anew."""
    return {
        name: value
        for name, value in vars(callback).items()
        if isinstance(value, Real) and name != "min_delta"
    }


def is_numeric(value: Any) -> bool:
    """Callbacks may log anything, but only numbers make curves."""
    return np.asarray(value).dtype.kind in "biuf"


def _steps_per_epoch(call: FitCall) -> int | None:
    whole = None if is_batched(call.train.x) else math.ceil(count_rows(call.train) / call.batch_size)
    return call.options.get("steps_per_epoch", whole)
