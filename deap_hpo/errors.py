"""The errors that reach users as a message instead of a traceback."""

import difflib
from collections.abc import Iterable

_OTHER_TUNERS_NAMES = {
    "n_trials": "trials",
    "max_trials": "trials",
    "timeout": "time",
    "n_jobs": "workers",
    "sampler": "strategy",
    "population": "strategy",
    "generations": "strategy",
    "direction": "objective",
    "directory": "out",
    "storage": "out",
    "max_epochs": "epochs",
    "executions_per_trial": "repeats",
    "max_model_size": "max_parameters",
}


class InputError(ValueError):
    """Something the user gave cannot be used. The command line exits with 2."""


class RunError(RuntimeError):
    """The run cannot go on; what it had finished is stored. The command line exits with 1."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """Return the error for a mistyped name, offering the nearest valid one."""
    names = sorted(known)
    wanted = _OTHER_TUNERS_NAMES.get(name, name)
    guesses = (guess for guess in (wanted, name, name.lower()) if guess in names)
    nearest = [*guesses, *difflib.get_close_matches(name, names, n=1, cutoff=0.6)]
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    choices = f" Choose from: {', '.join(names)}." if 0 < len(names) <= 40 else ""
    return InputError(f"Unknown {kind} {name!r}.{hint}{choices}")
