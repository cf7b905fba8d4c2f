"""The kinds of parameter. Each maps a position from 0 to 1 onto its values, and back."""

import json
import math
import random
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, asdict, dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from deap_hpo.errors import InputError

_DIGITS = 12
_LARGEST_LOG = 690  # of a number beyond its range; a float ends at e^709
_ROUNDING = 1e-9  # slack for a bound that is a whole number of steps only up to floating point


@dataclass(frozen=True)
class Parameter(ABC):
    """With `when={"rule": ["sgd", "momentum"]}`, a parameter is active only for those values of another."""

    _: KW_ONLY
    when: Mapping[str, Any] | None = None

    ordered: ClassVar[bool] = True  # neighbouring positions hold similar values

    @property
    @abstractmethod
    def size(self) -> int | None:
        """How many values there are; None if they cannot be counted."""

    @property
    def has_equal_bins(self) -> bool:
        """Whether its values can be counted, and each has the same stretch of the positions."""
        return self.size is not None

    @abstractmethod
    def at(self, position: float) -> Any:
        """Return the value at a position. Beyond 0 and 1, numbers go on and categories wrap."""

    @abstractmethod
    def position(self, value: Any) -> float:
        """Return the position of a value: the middle of its bin, if values can be counted."""

    @abstractmethod
    def __contains__(self, value: Any) -> bool: ...

    def sample(self, rng: random.Random) -> Any:
        return self.at(rng.random())

    def nearest(self, value: Any) -> Any:
        """Return the closest legal value, in this parameter's own type. ValueError if none is like it."""
        return self.at(self.position(value))

    def widened(self, other: Parameter) -> Parameter:
        """Return a parameter that also reaches the values of another declaration of the same name."""
        return self

    def describe(self) -> dict[str, Any]:
        """Return the kind and the constructor's arguments, as JSON can hold them."""
        return {"kind": type(self).__name__, **asdict(self)}


@dataclass(frozen=True)
class Number(Parameter):
    """A range with both ends included. On a log scale, `step` multiplies."""

    low: float
    high: float
    log: bool = False
    step: float | None = None

    def __post_init__(self) -> None:
        for name in ("low", "high", "step"):
            value = getattr(self, name)
            if value is not None or name != "step":
                object.__setattr__(self, name, self._checked(name, value))
        if not isinstance(self.log, bool | np.bool_):
            raise InputError(f"log is True or False, not {self.log!r}. Did you mean step={self.log!r}?")
        object.__setattr__(self, "log", bool(self.log))
        if self.low > self.high:
            raise InputError(f"low ({self.low}) is above high ({self.high}).")
        if self.log and self.low <= 0:
            raise InputError(f"A log scale needs low above 0, not {self.low}.")
        if self._stepped and self.step <= int(self.log):  # type: ignore[operator]
            raise InputError(f"step must be above {int(self.log)}, not {self.step}.")

    @cached_property
    def size(self) -> int | None:
        if self._stepped:
            return math.floor(self._steps_to(self.high) + _ROUNDING) + 1
        return 1 if self.low == self.high else None

    def at(self, position: float) -> Any:
        if self._stepped:
            return self._after(_bin_at(position, self.size or 1))
        low, high = self._scaled(self.low), self._scaled(self.high)
        scaled = low + position * (high - low)
        value = self._rounded(math.exp(min(max(scaled, -_LARGEST_LOG), _LARGEST_LOG)) if self.log else scaled)
        return min(max(value, self.low), self.high) if 0 <= position <= 1 else value

    def position(self, value: Any) -> float:
        if self._stepped:
            return (round(self._steps_to(value)) + 0.5) / (self.size or 1)
        low, high = self._scaled(self.low), self._scaled(self.high)
        return (self._scaled(value) - low) / (high - low) if high > low else 0.5

    def __contains__(self, value: Any) -> bool:
        if not _is_number(value) or not self.low <= value <= self.high:
            return False
        return not self._stepped or math.isclose(self.at(self.position(value)), value, abs_tol=1e-12)

    def nearest(self, value: Any) -> Any:
        if not _is_number(value):
            raise ValueError(f"{value!r} is not a number.")
        value = min(max(value, self.low), self.high)
        return float(value) if self.size is None else self.at(min(self.position(value), 1))

    def widened(self, other: Parameter) -> Parameter:
        if not isinstance(other, type(self)) or (self.log and other.low <= 0):
            return self
        return replace(self, low=min(self.low, other.low), high=max(self.high, other.high))

    @property
    def _stepped(self) -> bool:
        return self.step is not None

    def _scaled(self, value: float) -> float:
        return math.log(value) if self.log else value

    def _steps_to(self, value: float) -> float:
        return (self._scaled(value) - self._scaled(self.low)) / self._scaled(self.step or 1)

    def _after(self, steps: int) -> Any:
        step = self.step or 1
        return self._rounded(self.low * step**steps if self.log else self.low + step * steps)

    def _checked(self, name: str, value: Any) -> float:
        if not _is_number(value) or not math.isfinite(value):
            raise InputError(f"{name} must be a finite number, not {value!r}.")
        return float(value)

    def _rounded(self, value: float) -> Any:
        """Drop the last digits, so that 0.1 + 0.2 reads 0.3 and a value survives its encoding."""
        magnitude = abs(value) if self.log else max(abs(self.low), abs(self.high))
        return round(value, _DIGITS - math.floor(math.log10(magnitude or 1))) + 0.0


@dataclass(frozen=True)
class Float(Number):
    """Real numbers from `low` to `high`."""


@dataclass(frozen=True)
class Int(Number):
    """Whole numbers from `low` to `high`."""

    step: int = 1

    @cached_property
    def size(self) -> int:
        steps = self._steps_to(self.high) if self._stepped else self.high - self.low
        return math.floor(steps + _ROUNDING) + 1

    def at(self, position: float) -> int:
        if self._stepped:
            value = super().at(position)
        else:  # each whole number owns the stretch of the log scale that rounds to it
            value = round((self.low - 0.5) * self._span**position)
            value = min(max(value, self.low), self.high) if 0 <= position <= 1 else value
        return int(max(value, min(self.low, 1)))  # beyond its range, a size stays a size

    def position(self, value: Any) -> float:
        return super().position(value) if self._stepped else math.log(value / (self.low - 0.5), self._span)

    def __contains__(self, value: Any) -> bool:
        return super().__contains__(value) and value == int(value)

    @property
    def has_equal_bins(self) -> bool:
        return self._stepped

    @property
    def _stepped(self) -> bool:
        return not (self.log and self.step == 1)

    @property
    def _span(self) -> float:
        return (self.high + 0.5) / (self.low - 0.5)

    def _checked(self, name: str, value: Any) -> int:
        if not super()._checked(name, value).is_integer():
            raise InputError(f"{name} of an Int must be a whole number, not {value!r}.")
        return int(value)

    def _rounded(self, value: float) -> int:
        return round(value)


@dataclass(frozen=True)
class Choice(Parameter):
    """One of a list of values: text, numbers, booleans, None, or lists of these."""

    values: Iterable[Any]

    def __post_init__(self) -> None:
        if isinstance(self.values, str | set | frozenset) or not isinstance(self.values, Iterable):
            raise InputError(f"A Choice takes a list of values, not {self.values!r}.")
        plain = (value.item() if isinstance(value, np.generic) else value for value in self.values)
        try:
            distinct = {json.dumps(value): value for value in plain}
        except TypeError as error:
            raise InputError(
                f"A Choice's values are stored as JSON ({error}). Choose among names, and look the object up."
            ) from None
        if not distinct:
            raise InputError("A Choice needs at least one value.")
        object.__setattr__(self, "values", tuple(distinct.values()))

    @cached_property
    def ordered(self) -> bool:  # type: ignore[override]
        return all(map(_is_number, self.values))

    @property
    def size(self) -> int:
        return len(self._indices)

    def at(self, position: float) -> Any:
        return tuple(self.values)[_bin_at(position, self.size) % self.size]

    def position(self, value: Any) -> float:
        index = self._indices.get(json.dumps(value, default=repr))
        return ((tuple(self.values).index(value) if index is None else index) + 0.5) / self.size

    def __contains__(self, value: Any) -> bool:
        return value in self.values or json.dumps(value, default=repr) in self._indices

    def widened(self, other: Parameter) -> Parameter:
        return replace(self, values=[*self.values, *other.values]) if isinstance(other, Choice) else self

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {json.dumps(value): index for index, value in enumerate(self.values)}


def _bin_at(position: float, size: int) -> int:
    """Floor a position into equal bins, the last of which includes 1."""
    return size - 1 if position == 1 else math.floor(position * size)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
