"""Compares a stored run's settings with today's, so that a resume cannot mix two different searches."""

import json
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from deap_hpo.errors import InputError

_SHOWN_DIFFERENCES = 10
_ABSENT = "(none)"


def refuse_changes(folder: Path, stored: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
    changes = list(_differences(stored, settings))
    if changes:
        more = [f"and {len(changes) - _SHOWN_DIFFERENCES} more"] if len(changes) > _SHOWN_DIFFERENCES else []
        listed = "".join(f"  {change}\n" for change in changes[:_SHOWN_DIFFERENCES] + more)
        raise InputError(
            f"{folder} holds a run with other settings:\n{listed}"
            "To continue it, undo the change. For a new run, choose another folder with --out (out=); "
            f"--start-from {folder} (start_from=) begins it from this one's best trials."
        )


def _differences(old: Any, new: Any, path: str = "") -> Iterator[str]:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        # A setting that only one release knows is no change. An entry that only one table has is.
        are_settings = path in ("", "strategy.", "training.")
        for key in [key for key in old if key in new] if are_settings else {**old, **new}:
            yield from _differences(old.get(key, _ABSENT), new.get(key, _ABSENT), f"{path}{key}.")
    elif json.dumps(old) != json.dumps(new):
        yield f"{path[:-1]}: was {textwrap.shorten(str(old), 200)}, is now {textwrap.shorten(str(new), 200)}"
