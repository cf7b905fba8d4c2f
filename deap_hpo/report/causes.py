"""Errors, grouped by their cause."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from deap_hpo.trials import last_line

_NUMBER = re.compile(r"-?\d[\d,.e+-]*")


class Cause(NamedTuple):
    line: str  # the first error's
    places: list[int]  # where among the errors it occurs


def causes(errors: Iterable[str]) -> list[Cause]:
    """Return the commonest first. Messages that differ only in their numbers are one cause."""
    lines = [last_line(error) for error in errors]
    groups = defaultdict(list)
    for place, line in enumerate(lines):
        groups[_NUMBER.sub("0", line)].append(place)
    return [Cause(lines[places[0]], places) for places in sorted(groups.values(), key=len, reverse=True)]
