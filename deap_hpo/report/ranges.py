"""Where a value lies in its parameter's range."""

import math
from collections.abc import Mapping
from typing import Any

from deap_hpo.space.space import Space


def place_in_range(declared: Mapping[str, Any], value: Any) -> float | None:
    """Return where a value lies between its bounds, 0 and 1; None if the parameter has no range."""
    if not isinstance(value, int | float) or (bounds := range_of(declared)) is None:
        return None
    low, high = bounds
    if declared["kind"] == "Choice":
        values = sorted(declared["values"])
        return values.index(value) / (len(values) - 1) if value in values else None
    if declared["log"] and value > 0:
        return math.log(value / low) / math.log(high / low)
    return float((value - low) / (high - low))


def range_of(declared: Mapping[str, Any]) -> tuple[float, float] | None:
    """Return the lowest and highest value of a numeric parameter with more than two values."""
    if declared["kind"] not in ("Int", "Float", "Choice"):
        return None
    parameter = Space.from_description({"": declared})[""]
    if not parameter.ordered or (parameter.size or math.inf) < 3:
        return None
    values = declared.get("values") or (parameter.at(0), parameter.at(1))
    return min(values), max(values)
