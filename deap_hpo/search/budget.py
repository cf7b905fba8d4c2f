"""When a search ends."""

import math
import re
from dataclasses import dataclass
from datetime import timedelta
from time import monotonic

from deap_hpo.errors import InputError
from deap_hpo.strategies import BaseStrategy

DEFAULT_TRIALS = 50
_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_AMOUNT = r"(\d+\.?\d*|\.\d+)\s*(s|m|h|d)(?:ecs?|ins?|rs?|econds?|inutes?|ours?|ays?)?\s*"


@dataclass(frozen=True)
class Budget:
    trials: int | None = None
    seconds: float | None = None
    generations: int | None = None
    patience: int | None = None

    @classmethod
    def of(
        cls,
        strategy: BaseStrategy,
        trials: int | None,
        seconds: float | None,
        default_trials: int | None = DEFAULT_TRIALS,
    ) -> Budget:
        """A number of trials or a time replaces the strategy's own stop rules."""
        if trials or seconds:
            return cls(trials, seconds)
        own = cls(generations=getattr(strategy, "generations", None), patience=strategy.patience)
        return own if own != cls() else cls(default_trials)


class Clock:
    """A run's wall-clock time, which goes on from where the last process left it."""

    def __init__(self, started: float | None = None, earlier_seconds: float = 0.0) -> None:
        self._zero = (monotonic() if started is None else started) - earlier_seconds

    @property
    def seconds(self) -> float:
        return monotonic() - self._zero


def parse_duration(duration: float | str | timedelta) -> float:
    """Read a number of seconds, or text such as "150s", "10m" or "1h30m"."""
    text = str(duration.total_seconds() if isinstance(duration, timedelta) else duration).strip().lower()
    if re.fullmatch(f"({_AMOUNT})+", text):
        seconds = sum(float(amount) * _SECONDS_IN[unit] for amount, unit in re.findall(_AMOUNT, text))
    else:
        try:
            seconds = float(text)
        except ValueError:
            seconds = math.nan
    if not 0 < seconds < math.inf:
        raise InputError(
            f"{duration!r} is not a length of time. Write seconds, or for example 150s, 10m, 2h."
        )
    return seconds
