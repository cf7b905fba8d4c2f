"""One sitting of a search: open its folder, start the workers, run the loop, and close both."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from deap_hpo.api.changes import refuse_changes
from deap_hpo.api.interruption import interruptible
from deap_hpo.api.options import SearchOptions, as_strategy
from deap_hpo.api.run import Run
from deap_hpo.api.start_from import StartFrom
from deap_hpo.execution import open_executor
from deap_hpo.execution.executor import Executor, Problem
from deap_hpo.report.page import write_closing_report
from deap_hpo.report.progress import Progress
from deap_hpo.report.summary import summary
from deap_hpo.search.budget import Budget, Clock
from deap_hpo.search.discovery import discover
from deap_hpo.search.final_score import score_on_test_set
from deap_hpo.search.loop import drive
from deap_hpo.search.planner import Plan
from deap_hpo.search.retraining import retrain, retraining_jobs
from deap_hpo.search.scheduler import Scheduler
from deap_hpo.search.scoring import Scoring
from deap_hpo.space.space import Space
from deap_hpo.storage.folder import RunFolder, locked
from deap_hpo.storage.store import Store
from deap_hpo.strategies import Strategy
from deap_hpo.trials import Trial


@dataclass(frozen=True)
class Subject:
    """What is searched."""

    problem: Problem
    settings: Mapping[str, Any]  # all that decides what a trial means, as JSON
    scoring: Scoring = field(default_factory=Scoring)
    space: Space | None = None  # None: found by building models
    overrides: Mapping[str, Any] = field(default_factory=dict)
    epochs: int = 1
    has_test_set: bool = False
    experiment: dict[str, Any] | None = None  # how `deap-hpo resume` starts it again


class Session:
    def __init__(self, subject: Subject, options: SearchOptions, started: float | None = None) -> None:
        """`started` is when the wait began for the user, on `time.monotonic`."""
        self.subject, self.options, self._started = subject, options, started
        self.strategy = as_strategy(options.strategy, len(subject.scoring.objectives), subject.space)
        self.budget = Budget.of(self.strategy, options.trials, options.time)
        self.start_from = StartFrom.read(options.start_from)
        if subject.space is not None:
            self.start_from.within(subject.space)  # a mistake is refused before any folder is made
        self._fixed = {
            **subject.settings,
            **subject.scoring.describe(),
            "strategy": self.strategy.describe(),
            "seed": options.seed,
        }

    def run(self) -> Run:
        with self._open_store() as store, interruptible(store, self.options.out):
            facts = store.history.facts
            if facts.stop_reason is None or facts.budget != asdict(self.budget) or self._untested(store):
                self._search(store)
            self._retrain(store)
        if self.options.out and self.options.report:
            write_closing_report(store.history, self.options.out)
        if self.options.progress:
            print(f"\n{summary(store.history, self.options.out)}", file=sys.stderr)
        return Run(store.history, self.options.out)

    @contextmanager
    def _open_store(self) -> Iterator[Store]:
        with ExitStack() as stack:
            store, folder = Store(), self.options.out
            if folder is not None:
                stack.enter_context(locked(folder))
                found = RunFolder(folder)
                if found.history.best:
                    stored = found.history.facts.settings
                    # The run that this one started from may have gone on since.
                    self.start_from = replace(self.start_from, inherited=stored["start_from"]["inherited"])
                    refuse_changes(folder, stored, self._settings())
                store = stack.enter_context(found)
            history, settings = store.history, self._settings()
            if not history.trials or (history.best is None and history.facts.settings != settings):
                store.forget_trials()  # nothing but failures, of code that has been mended since
            store.note(settings=settings, experiment=self.subject.experiment)
            yield store

    def _settings(self) -> dict[str, Any]:
        """All that may not change on resume, just as it reads after being stored."""
        return json.loads(json.dumps(self._fixed | {"start_from": asdict(self.start_from)}, default=_plain))

    def _search(self, store: Store) -> None:
        subject = self.subject
        clock = Clock(self._started, store.history.seconds)
        store.note(budget=asdict(self.budget), stop_reason=None)
        subject.scoring.objectives = store.history.objectives or subject.scoring.objectives
        with ExitStack() as stack:
            progress = stack.enter_context(Progress(store, clock, self.budget, shown=self.options.progress))
            stack.callback(lambda: store.note(seconds=clock.seconds))
            executor = stack.enter_context(self.workers())
            self.strategy.warm_up()
            space = self._space(store, executor)
            plan = Plan(space, self.budget, self.options.seed, subject.epochs, self.start_from.within(space))
            scheduler = Scheduler(
                self.strategy, plan, subject.scoring, store, clock, probing=subject.space is None
            )

            def on_trial(trial: Trial) -> None:
                progress.show(trial)
                if self.options.on_trial:
                    self.options.on_trial(trial)

            reason = drive(scheduler, executor, on_trial, self._ending_seconds())
            if self._untested(store):
                if scheduler.pending and not executor.free_slots:  # all are in an epoch that overran
                    executor.close()
                    executor = stack.enter_context(self.workers())
                score_on_test_set(store, executor)
        store.note(stop_reason=reason)

    def _retrain(self, store: Store) -> None:
        if jobs := retraining_jobs(store.history, self.options.retrain or 0, self.subject.epochs):
            self.subject.scoring.objectives = store.history.objectives
            with self.workers() as executor:
                for done, trial in enumerate(retrain(jobs, executor, self.subject.scoring, store), 1):
                    if self.options.progress:
                        print(f"retrained trial {trial.number}  [{done}/{len(jobs)}]", file=sys.stderr)

    def workers(self) -> closing[Executor]:
        options = self.options
        return closing(
            open_executor(
                self.subject.problem,
                workers=options.workers,
                hostfile=options.hostfile,
                trial_timeout=options.trial_timeout,
                # Any other strategy learns from each trial as it ends.
                gathering=isinstance(self.strategy, Strategy),
            )
        )

    def _space(self, store: Store, executor: Executor) -> Space:
        if store.history.facts.space:
            return self.subject.space or Space.from_description(store.history.facts.space)
        given, overrides = self.start_from.given, self.subject.overrides
        space = self.subject.space or discover(executor, self.options.seed, given, overrides)
        store.note(space=space.describe(), state_space=space.describe())
        return space

    def _untested(self, store: Store) -> bool:
        return self.subject.has_test_set and store.history.best is not None and not store.history.test_metrics

    def _ending_seconds(self) -> float:
        """The part of a time budget that is kept for testing the winner and saving."""
        seconds = self.budget.seconds or 0
        if self.subject.space is None:
            return min(0.08 * seconds, 3 + 0.002 * seconds)
        return min(0.02 * seconds, 1) + (min(0.05 * seconds, 0.5) if self.options.out else 0)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else str(value)
