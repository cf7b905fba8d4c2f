"""Stops a search whose trials fail for a reason that no other configuration would mend."""

from deap_hpo.errors import RunError
from deap_hpo.storage.store import Store
from deap_hpo.trials import Trial, last_line

HOPELESS_AFTER = 10  # if this many first trials all fail, the fault is not in the configurations


class FailureWatch:
    """Watches the first trials of a run, and the first since it was resumed."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._resumed = store.history.best is not None
        self._first: list[Trial] = []  # of this sitting

    def see(self, trial: Trial) -> None:
        if not self._resumed:
            self._stop_if_hopeless(HOPELESS_AFTER)
        elif len(self._first) < HOPELESS_AFTER:
            self._first.append(trial)
            self._stop_if_broken_since()

    def end(self) -> None:
        """A budget may be too small for the usual count."""
        self._stop_if_hopeless(1)

    def _stop_if_hopeless(self, count: int) -> None:
        history = self._store.history
        if history.best is None and all(number in history.trials for number in range(count)):
            self._store.forget_trials()
            raise RunError(
                f"The first {len(history.trials)} trials all failed. They were not kept, so once the cause "
                "is mended the same command starts with its whole budget. The first one:\n\n"
                f"{history.trials[0].error}"
            )

    def _stop_if_broken_since(self) -> None:
        """A run that used to work must not spend the rest of its budget on one new fault."""
        errors = [trial.error for trial in self._first if trial.error]
        if len(errors) == HOPELESS_AFTER and len(set(map(last_line, errors))) == 1:
            raise RunError(
                f"The first {HOPELESS_AFTER} trials since the resume all failed alike. "
                f"Mend the cause, if there is one, and run the same command again:\n\n{errors[0]}"
            )
