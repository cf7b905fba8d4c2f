"""The one loop: ask, submit, record, stop. It is the same in process, on a pool and on a cluster."""

import logging
import math
from collections.abc import Callable

from deap_hpo.errors import InputError, RunError
from deap_hpo.execution.executor import Executor
from deap_hpo.search.batch import last_replies
from deap_hpo.search.scheduler import OUT_OF_TIME, Scheduler
from deap_hpo.storage.store import Store
from deap_hpo.trials import Failure, FinalTest, Result, Trial, last_line

HOPELESS_AFTER = 10  # if this many first trials all fail, the fault is not in the configurations
_WAKE_EVERY = 1.0  # seconds


def drive(
    scheduler: Scheduler, executor: Executor, on_trial: Callable[[Trial], object], ending: float
) -> str:
    """Run the search, and return why it ended. It leaves `ending` seconds of a time budget unused."""
    deadline = (scheduler.plan.budget.seconds or math.inf) - ending
    scheduler.timing.heeded = deadline < math.inf
    resumed = scheduler.store.history.best is not None
    first_causes: list[str | None] = []
    while (seconds_left := deadline - scheduler.clock.seconds) > 0:
        # Trainings pause a little before the deadline, at which they would be dropped.
        training_seconds = seconds_left - ending if deadline < math.inf else None
        too_late = training_seconds is not None and training_seconds <= 0
        while not too_late and executor.free_slots and (task := scheduler.ask(training_seconds)):
            executor.submit(task)
        if scheduler.stop_reason or (too_late and not scheduler.pending):
            break
        reply = executor.next_reply(min(seconds_left, _WAKE_EVERY))
        if reply and (trial := scheduler.tell(*reply)):  # type: ignore[arg-type]
            on_trial(trial)
            _stop_if_hopeless(scheduler.store, HOPELESS_AFTER)
            if resumed and len(first_causes) < HOPELESS_AFTER:
                first_causes.append(trial.error)
                _stop_if_broken_since(first_causes)
    _stop_if_hopeless(scheduler.store, 1)
    return scheduler.stop_reason or OUT_OF_TIME


def score_on_test_set(store: Store, executor: Executor) -> None:
    """The one time that the test set is touched."""
    best = store.history.best
    assert best is not None
    if (model := store.model(best)) is None:
        return
    try:
        [(_, answer)] = last_replies(executor, [FinalTest(best.config, model)])
    except InputError as error:  # the search itself is done, and worth more than its test
        answer = Failure(str(error))
    if isinstance(answer, Result):
        metrics = {name: values[0] for name, values in answer.logs.items()}
        store.note(tested_trial=[best.number, len(best.curve)], test_metrics=metrics)
    elif isinstance(answer, Failure):
        logging.getLogger("deap_hpo").warning("The winner could not be tested: %s", last_line(answer.error))


def _stop_if_hopeless(store: Store, count: int) -> None:
    trials = store.history.trials
    if store.history.best is None and all(number in trials for number in range(count)):
        failures, cause = len(trials), trials[0].error
        store.forget_trials()
        raise RunError(
            f"The first {failures} trials all failed. They were not kept, so once the cause is mended "
            f"the same command starts with its whole budget. The first one:\n\n{cause}"
        )


def _stop_if_broken_since(causes: list[str | None]) -> None:
    """A run that used to work must not spend the rest of its budget on one new fault."""
    if (
        len(causes) == HOPELESS_AFTER
        and len({cause and last_line(cause) for cause in causes}) == 1
        and causes[0]
    ):
        raise RunError(
            f"The first {HOPELESS_AFTER} trials since the resume all failed alike. "
            f"Mend the cause, if there is one, and run the same command again:\n\n{causes[0]}"
        )
