"""The one loop: ask, submit, record, stop. It is the same in process, on a pool and on a cluster."""

import math
from collections.abc import Callable

from deap_hpo.execution.executor import Executor
from deap_hpo.search.failures import FailureWatch
from deap_hpo.search.scheduler import OUT_OF_TIME, Scheduler
from deap_hpo.trials import Trial

_WAKE_EVERY = 1.0  # seconds


def drive(
    scheduler: Scheduler, executor: Executor, on_trial: Callable[[Trial], object], ending: float
) -> str:
    """Run the search, and return why it ended. It leaves `ending` seconds of a time budget unused."""
    deadline = (scheduler.plan.budget.seconds or math.inf) - ending
    scheduler.timing.heeded = deadline < math.inf
    failures = FailureWatch(scheduler.store)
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
            failures.see(trial)
    failures.end()
    return scheduler.stop_reason or OUT_OF_TIME
