"""One epoch through `model.fit`, for what a compiled epoch cannot do: streams, and code between batches."""

from typing import Any
from unittest.mock import patch

import keras

from deap_hpo.datasets.dataset import Split
from deap_hpo.training.backends import backend
from deap_hpo.training.epochs import Epochs, as_numbers, row_order
from deap_hpo.training.fit_call import FitCall
from deap_hpo.training.recipe import KERAS_FIT
from deap_hpo.training.streams import is_batched, is_tf_dataset

_HOOKS_WITHIN_AN_EPOCH = [
    f"on_{event}_{edge}"
    for event in ("batch", "train_batch", "test_batch", "test")
    for edge in ("begin", "end")
]


def needs_fit(model: keras.Model, call: FitCall) -> bool:
    return (
        not backend.can_compile(model)
        or any(split is not None and is_batched(split.x) for split in (call.train, call.validation))
        or bool(call.options.keys() & {"steps_per_epoch", "validation_steps"})
        or any(map(_acts_within_an_epoch, call.callbacks))
    )


class FitEpochs(Epochs):
    def __init__(self, model: keras.Model, call: FitCall, seed: int) -> None:
        super().__init__(model, call, seed)
        self._relays = [_relay(callback) for callback in call.callbacks if _acts_within_an_epoch(callback)]
        self._endless: Any = None

    def run(self, epoch: int) -> dict[str, float]:
        call = self._call
        assert call.validation is not None
        x, y, sample_weight = self._examples(epoch)
        # `fit` ends by putting averaged weights in place, but this is not the end of the training.
        with patch.object(keras.Optimizer, "finalize_variable_values", lambda *args: None):
            history = KERAS_FIT(
                self._model,
                x,
                y,
                sample_weight=sample_weight,
                batch_size=None if is_batched(x) else call.batch_size,
                shuffle=call.shuffle and is_batched(x) and not is_tf_dataset(x),
                validation_data=call.validation.x
                if is_batched(call.validation.x)
                else tuple(call.validation),
                validation_batch_size=call.validation_batch_size,
                initial_epoch=epoch,
                epochs=epoch + 1,
                callbacks=self._relays,
                verbose=0,
                **call.options,
            )
        return as_numbers({name: values[-1] for name, values in history.history.items()})

    def _examples(self, epoch: int) -> Split:
        train, steps = self._call.train, self._call.options.get("steps_per_epoch")
        if not is_batched(train.x):
            return train.take(row_order(self._call, self._seed, epoch))
        if steps is None or not is_tf_dataset(train.x):
            return train
        # Within one `fit`, each epoch goes on where the last one stopped reading.
        if self._endless is None:
            self._endless = iter(train.x.repeat().skip(epoch * steps))
        batches = self._endless
        return Split(
            train.x.from_generator(
                lambda: (next(batches) for _ in range(steps)), output_signature=train.x.element_spec
            )
        )


def _acts_within_an_epoch(callback: keras.callbacks.Callback) -> bool:
    return any(
        getattr(getattr(callback, hook), "__func__", None) is not getattr(keras.callbacks.Callback, hook)
        for hook in _HOOKS_WITHIN_AN_EPOCH
    )


def _relay(callback: keras.callbacks.Callback) -> keras.callbacks.Callback:
    """Pass on only what happens within an epoch: each `fit` would tell it that the training begins anew."""
    relay = keras.callbacks.Callback()
    for hook in _HOOKS_WITHIN_AN_EPOCH:
        setattr(relay, hook, getattr(callback, hook))
    return relay
