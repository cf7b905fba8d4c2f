"""The errors that reach users as a message instead of a traceback."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Something the user gave cannot be used. The command line exits with 2."""


class RunError(RuntimeError):
    """The run cannot go on; what it had finished is stored. The command line exits with 1."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """Return the error for a mistyped name, offering the nearest valid one."""
    names = sorted(known)
    nearest = difflib.get_close_matches(name, names, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    choices = f" Choose from: {', '.join(names)}." if 0 < len(names) <= 40 else ""
    return InputError(f"Unknown {kind} {name!r}.{hint}{choices}")
