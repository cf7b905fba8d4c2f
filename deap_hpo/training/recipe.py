"""The user's code: the `build` that makes a model, and the `fit` that says how to train it."""

import copy
import gc
import inspect
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile
from types import FrameType
from typing import Any
from unittest.mock import patch

import keras

from deap_hpo.datasets.dataset import Split
from deap_hpo.errors import InputError, unknown
from deap_hpo.signatures import signature
from deap_hpo.space.hp import HyperParameters
from deap_hpo.training.afterwards import may_declare, only_returns
from deap_hpo.training.backends import backend
from deap_hpo.training.fit_call import FitCall
from deap_hpo.training.hypermodel import HyperModel
from deap_hpo.training.problem import KerasProblem, TrainingRules
from deap_hpo.training.streams import inherits, is_batched, opened

KERAS_FIT = keras.Model.fit
_FIT_SIGNATURE = signature(KERAS_FIT)


@dataclass(frozen=True)
class Rehearsal:
    """What the user's `fit` did when it was run with the training left out."""

    call: FitCall | None  # its first call of `model.fit`
    only_calls_fit: bool  # if so, the trainer makes that call in its place: fast, and able to pause


class Recipe:
    """A freshly built model, and the way to train it."""

    def __init__(self, problem: KerasProblem, hp: HyperParameters, seed: int) -> None:
        code, settings = problem.loaded
        settings.start_session()  # or the second model's "auc" would be "auc_1"
        gc.collect()
        backend.seed(seed)
        self._problem = problem
        self._fit = getattr(code, "fit", HyperModel().fit)
        if not hasattr(code, "fit"):
            _refuse_unknown(problem.fit_options)
        hp.adopt(problem.declared)
        self._hp = hp if problem.tune_new_entries else hp.copy()
        with _fatal_errors_stop_the_run():
            if hasattr(code, "declare_hyperparameters"):
                code.declare_hyperparameters(self._hp)
            self.model: keras.Model = getattr(code, "build", code)(self._hp)
        if not isinstance(self.model, keras.Model):
            raise InputError(f"build_model must return a Keras model, not {self.model!r}.")

    def fit(self, train: Split, validation: Split, stand_in: Callable[..., Any], *callbacks: Any) -> Any:
        """Run the user's `fit`, with `stand_in(model, **arguments)` answering its calls of `model.fit`."""
        rules = self._problem.rules
        defaults = {"epochs": rules.epochs, "batch_size": rules.batch_size, "verbose": 0}

        def intercepted(model: keras.Model, *args: Any, **kwargs: Any) -> Any:
            _, *given = _FIT_SIGNATURE.bind(model, *args, **kwargs).arguments.items()
            return stand_in(model, **defaults | dict(given))

        train = train._replace(x=opened(train.x))
        data = [train.x] if train.y is None else [train.x, train.y]
        with patch.object(keras.Model, "fit", intercepted), _fatal_errors_stop_the_run():
            return self._fit(self._hp, self.model, *data, **self._keywords(train, validation, callbacks))

    def rehearse(self, train: Split, validation: Split, declaring: bool = False) -> Rehearsal:
        """Run the user's `fit` up to where it would train.

        What follows expects a trained model. It runs only when `declaring`, and if it may declare parameters.
        """
        calls: list[FitCall | None] = []
        history = keras.callbacks.History()
        history.history = defaultdict(lambda: [0.0])
        ends_with_call = True

        def record(model: keras.Model, **arguments: Any) -> keras.callbacks.History:
            nonlocal ends_with_call
            if not model.compiled:
                raise InputError("build_model must call model.compile(...) before it returns the model.")
            calls.append(FitCall.of(arguments) if model is self.model else None)
            frames = _frames_of_fit()
            ends_with_call = ends_with_call and all(map(only_returns, frames))
            if not (ends_with_call or (declaring and any(may_declare(each, self._hp) for each in frames))):
                raise _TrainingBegan
            model.history = history
            return history

        returned = None
        try:
            with patch.object(keras.Optimizer, "apply", _halt):
                returned = self.fit(train, validation, record)
        except _TrainingBegan:
            pass
        except Exception as error:
            if not calls or isinstance(error, InputError):
                raise  # after a call, the cause may be the training that was left out
        call = calls[0] if calls else None
        passes_on = ends_with_call and returned is history
        return Rehearsal(call, passes_on and call is not None and call.fits_within(self._problem.rules))

    def _keywords(self, train: Split, validation: Split, callbacks: tuple[Any, ...]) -> dict[str, Any]:
        """What KerasTuner would pass on from `search`, as far as the user's `fit` takes it."""
        batches = opened(validation.x)
        given = dict(self._problem.fit_options)
        if train.sample_weight is not None:
            given["sample_weight"] = train.sample_weight
        offered: dict[str, Any] = {
            "validation_data": batches
            if is_batched(batches)
            else tuple(p for p in validation if p is not None),
            "callbacks": [*copy.deepcopy(given.pop("callbacks", ())), *callbacks],
        }
        named = signature(self._fit).parameters
        for name in ("epochs", "batch_size"):
            # One that the user left alone is for `fit` to set, in its signature or in its call.
            value = getattr(self._problem.rules, name)
            stated = name in self._problem.stated or value != TrainingRules.model_fields[name].default
            if stated or (name in named and named[name].default is inspect.Parameter.empty):
                offered[name] = value
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in named.values())
        return {name: value for name, value in offered.items() if takes_any or name in named} | given


def _frames_of_fit() -> list[FrameType]:
    """The user's functions that wait for the present call of `model.fit`."""
    stack = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    within = takewhile(lambda frame: frame.f_code is not Recipe.fit.__code__, stack)
    return [frame for frame in within if frame.f_globals is not globals()]


def _refuse_unknown(options: Iterable[str]) -> None:
    for name in options:
        if name not in _FIT_SIGNATURE.parameters:
            raise unknown("argument of fit", name, _FIT_SIGNATURE.parameters)


class _TrainingBegan(BaseException):
    """Ends a rehearsal. As it is no `Exception`, the user's code does not catch it."""


def _halt(*args: Any, **kwargs: Any) -> None:
    raise _TrainingBegan


@contextmanager
def _fatal_errors_stop_the_run() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if inherits(error, "FatalError"):  # KerasTuner's
            raise InputError(str(error)) from error
        raise
