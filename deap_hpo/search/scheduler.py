"""Ask and tell: turns candidates into probes and jobs, and answers into trials.

Candidates become trials strictly in the order in which they were proposed, whichever worker answers
first. That is why the history does not depend on the number of workers.
"""

import copy
import math
from collections import deque
from dataclasses import dataclass

from deap_hpo.errors import InputError
from deap_hpo.search.budget import Clock
from deap_hpo.search.cache import Cache
from deap_hpo.search.generations import GenerationPlanner
from deap_hpo.search.planner import Candidate, Plan, Planner
from deap_hpo.search.resolver import Resolver, as_resolution
from deap_hpo.search.scoring import Scoring
from deap_hpo.search.steady import OUT_OF_TRIALS, SteadyPlanner, Timing
from deap_hpo.seeds import derive_seed
from deap_hpo.storage.store import Store
from deap_hpo.strategies import AsyncStrategy, BaseStrategy, Strategy
from deap_hpo.trials import (
    Answer,
    Config,
    Failure,
    Job,
    Probe,
    Resolution,
    Result,
    Trial,
    config_key,
    is_last,
)

OUT_OF_TIME = "time is up"


@dataclass
class _Running:
    job: Job
    config: Config
    candidates: list[Candidate]  # all that wait for it
    generation: int | None
    earlier_seconds: float


class Scheduler:
    def __init__(
        self, strategy: BaseStrategy, plan: Plan, scoring: Scoring, store: Store, clock: Clock, probing: bool
    ) -> None:
        self.plan, self.scoring, self.store, self.clock = plan, scoring, store, clock
        self.timing = Timing()
        self._planner = _planner_for(strategy, plan, scoring, store, self.timing)
        self._resolver = Resolver(self._planner, store, probing)
        self._queue: deque[Candidate] = deque()  # proposed, and not yet a trial
        self._running: dict[int, _Running] = {}
        self._numbers: Cache[int] = Cache()
        self._taken = set(store.history.trials)
        self._next_number = 0
        self._blocked: str | None = None  # why no further job may start
        for trial in store.history.trials.values():
            self._numbers.add(trial.config, trial.number)

    @property
    def pending(self) -> int:
        """How many jobs have been handed out and not yet told."""
        return len(self._running)

    @property
    def stop_reason(self) -> str | None:
        """Why the search has ended, once `ask` has found that it has."""
        if self._running:
            return None
        return self._blocked or (None if self._queue else self._planner.stop_reason)

    def ask(self, seconds_left: float | None = None) -> Job | Probe | None:
        """Return work for one worker; None if it must wait for an answer, or nothing is left."""
        self.timing.seconds_left = seconds_left
        while not self._blocked:
            if self._queue and (resolution := self._resolver.resolve(self._queue[0])):
                if job := self._admit(self._queue[0], resolution):
                    return job
            elif probe := self._resolver.next_probe(self._queue):
                return probe
            elif candidate := self._propose():
                self._queue.append(candidate)
            else:
                break
        return None

    def tell(self, task: Job | Probe, answer: Answer) -> Trial | None:
        """Record an answer. Return the trial if its job has ended."""
        if isinstance(task, Probe):
            self._resolver.tell(task, as_resolution(task, answer))
            return None
        assert isinstance(answer, Result | Failure)
        if isinstance(answer, Failure) and answer.bad_input:
            raise InputError(answer.error)
        running = self._running[task.trial]
        trial = self._record(running, answer)
        if not is_last(answer):
            return None
        del self._running[trial.number]
        if trial.cut_short:
            self._blocked = OUT_OF_TIME
        else:
            for candidate in running.candidates:
                self._planner.settle(candidate, trial)
        return trial

    def is_running(self, job: Job) -> bool:
        running = self._running.get(job.trial)
        return running is not None and running.job.epochs == job.epochs

    def _propose(self) -> Candidate | None:
        if self._planner.stop_reason:
            return None
        pending = [running.config for running in self._running.values()]
        return self._planner.propose(pending + [candidate.genome for candidate in self._queue])

    def _admit(self, candidate: Candidate, resolution: Resolution) -> Job | None:
        """Deal with the first candidate: replace it, answer it from the cache, or make it a job."""
        known = self._numbers.get(resolution.config)
        is_new = resolution.error is None and known is None
        if is_new and len(self._taken) >= (self.plan.budget.trials or math.inf):
            self._blocked = OUT_OF_TRIALS
            return None
        self._resolver.learn(candidate.genome, resolution)
        number = self._free_number() if known is None else known
        if resolution.error is not None or not self._planner.accepts(candidate, number):
            if not self._planner.redraw(candidate):
                self._queue.clear()
            return None
        self._queue.popleft()
        epochs = candidate.epochs or self.plan.epochs
        trial = self.store.history.trials.get(number)
        if number in self._running:
            self._running[number].candidates.append(candidate)
        elif trial and (trial.status != "stopped" or len(trial.curve) >= epochs):
            self._planner.settle(candidate, trial)
        else:
            return self._start(number, candidate, resolution.config, epochs)
        return None

    def _free_number(self) -> int:
        """The lowest unused one, so that a trial lost to a kill gets its old number again."""
        while self._next_number in self._taken:
            self._next_number += 1
        return self._next_number

    def _start(self, number: int, candidate: Candidate, config: Config, epochs: int) -> Job:
        earlier = self.store.history.trials.get(number)
        logs, state = self.store.resume_point(earlier) if earlier else ({}, None)
        job = Job(
            number,
            copy.deepcopy(config),  # the user's code may change it
            range(len(earlier.curve) if earlier and logs else 0, epochs),
            seed=derive_seed(self.plan.seed, config_key(config)),
            objective=self.scoring.lead,
            logs=logs,
            state=state,
            seconds_left=self.timing.seconds_left,
        )
        self._taken.add(number)
        self._numbers.add(config, number)
        generation = earlier.generation if earlier else self._planner.generation
        self._running[number] = _Running(
            job, config, [candidate], generation, earlier.seconds if earlier else 0.0
        )
        return job

    def _record(self, running: _Running, answer: Result | Failure) -> Trial:
        job = running.job
        blank = Trial(
            job.trial,
            running.config,
            "failed",
            seconds=running.earlier_seconds + answer.seconds,
            finished_at=self.clock.seconds,
            target_epochs=job.epochs.stop,
            generation=running.generation,
        )
        trial = self.scoring.judge(blank, answer)
        objectives = [[objective.name, objective.direction] for objective in self.scoring.objectives]
        if objectives != self.store.history.facts.objectives:
            self.store.note(objectives=objectives)
        if isinstance(answer, Result) and trial.fitness:
            self.store.add_trial(trial, answer.state if trial.status == "stopped" else None, answer.model)
        elif is_last(answer):
            self.store.add_trial(trial)
        return trial


def _planner_for(
    strategy: BaseStrategy, plan: Plan, scoring: Scoring, store: Store, timing: Timing
) -> Planner:
    if isinstance(strategy, AsyncStrategy):
        return SteadyPlanner(strategy, plan, scoring, store, timing)
    assert isinstance(strategy, Strategy)
    return GenerationPlanner(strategy, plan, store)
