"""What to train and on which data. The driver builds this, so nothing here imports Keras."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from pydantic import Field, PositiveInt

from deap_hpo.datasets.dataset import Dataset
from deap_hpo.space.hp import Declaration
from deap_hpo.training.keras_settings import KerasSettings
from deap_hpo.trials import Answer, Task
from deap_hpo.validation import Settings

# Keras takes a second to import these, for wrappers and readers that a worker has no use for.
_SPARED_IMPORTS = ("sklearn", "scipy.signal")


class TrainingRules(Settings):
    """How every model of a search is trained."""

    epochs: PositiveInt = 50
    batch_size: PositiveInt = 32
    max_parameters: PositiveInt | None = None  # a larger model counts as one that cannot be built
    monitor: Literal["loss", "val_loss"] = "val_loss"  # what the two patiences watch
    patience: PositiveInt | None = None  # end after this many epochs without a better loss
    plateau_patience: PositiveInt | None = None  # lower the learning rate after this many
    plateau_factor: float = Field(0.2, gt=0, lt=1)
    folds: int | None = Field(None, ge=2, le=100)  # cross-validate over the training and validation rows
    repeats: int = Field(1, ge=1, le=100)  # train from this many seeds, and average


@dataclass(frozen=True)
class KerasProblem:
    build_model: Any  # a function of `hp`, or an object with a `build` method
    data: Dataset
    rules: TrainingRules = field(default_factory=TrainingRules)
    overrides: Mapping[str, Any] = field(default_factory=dict)  # ranges that replace the declared ones
    fit_options: Mapping[str, Any] = field(default_factory=dict)  # for `fit`: callbacks, class_weight, ...
    declared: Sequence[Declaration] = ()  # a space that was declared before the model's code runs
    tune_new_entries: bool = True  # False: parameters that are not among `declared` keep their defaults
    stated: frozenset[str] = frozenset()  # rules that the user gave, even if at their default values
    keras_settings: KerasSettings | None = None  # the caller's, if it has loaded Keras

    @cached_property
    def loaded(self) -> tuple[Any, KerasSettings]:
        """The user's code, and Keras's settings as importing it left them."""
        (self.keras_settings or KerasSettings.current()).start_session()
        return getattr(self.build_model, "loaded", self.build_model), KerasSettings.current()

    def start(self) -> Callable[[Task], Iterator[Answer]]:
        from deap_hpo.training.trainer import Trainer

        return Trainer(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """Unpickling the user's code imports Keras, so the backend is set up before the fields arrive."""
        return _blank_problem, (), {name: value for name, value in vars(self).items() if name != "loaded"}


def _blank_problem() -> KerasProblem:
    hidden = [name for name in _SPARED_IMPORTS if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]  # None makes an import fail
    try:
        import deap_hpo.training.backends  # noqa: F401
    finally:
        for name in hidden:
            del sys.modules[name]
    return object.__new__(KerasProblem)
