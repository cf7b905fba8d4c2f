"""Ask and tell: turns candidates into probes and jobs, and answers into trials.

Candidates become trials strictly in the order in which they were proposed, whichever worker answers
first. That is why the history does not depend on the number of workers.
"""

import copy
import math
from collections import deque
from dataclasses import dataclass

from deap_hpo.errors import InputError, RunError
from deap_hpo.search.budget import Clock
from deap_hpo.search.cache import Cache
from deap_hpo.search.generations import GenerationPlanner
from deap_hpo.search.planner import MIN_DRAWS, Candidate, Plan, Planner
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
    last_line,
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
    """With `probing`, only a worker can tell which of a genome's parameters are active."""

    def __init__(
        self, strategy: BaseStrategy, plan: Plan, scoring: Scoring, store: Store, clock: Clock, probing: bool
    ) -> None:
        self.plan, self.scoring, self.store, self.clock = plan, scoring, store, clock
        self._probing = probing
        self.timing = Timing()
        self._planner = _planner_for(strategy, plan, store, self.timing)
        self._space = plan.space
        self._queue: deque[Candidate] = deque()  # proposed, and not yet a trial
        self._probes: dict[Probe, Candidate] = {}
        self._running: dict[int, _Running] = {}
        self._numbers: Cache[int] = Cache()
        self._resolutions: Cache[Resolution] = Cache()
        self._unbuildable: Cache[Resolution] = Cache()  # by whole genome, as an error may be a passing one
        self._unbuildable_in_a_row = 0
        self._taken = set(store.history.trials)
        self._next_number = 0
        self._blocked: str | None = None
        for trial in store.history.trials.values():
            self._numbers.add(trial.config, trial.number)
            if probing:
                self._resolutions.add(trial.config, Resolution(trial.config))

    @property
    def pending(self) -> int:
        """How many jobs have been handed out and not yet told."""
        return len(self._running)

    @property
    def stop_reason(self) -> str | None:
        """Why the search has ended, once `ask` has found that it has."""
        return (
            None if self._running else self._blocked or (None if self._queue else self._planner.stop_reason)
        )

    def ask(self, seconds_left: float | None = None) -> Job | Probe | None:
        """Return work for one worker; None if it must wait for an answer, or nothing is left."""
        self.timing.seconds_left = seconds_left
        while not self._blocked:
            if self._queue and self._resolved(self._queue[0]):
                if job := self._admit(self._queue[0], seconds_left):
                    return job
            elif probe := self._next_probe():
                return probe
            elif candidate := self._propose():
                self._queue.append(candidate)
            else:
                break
        return None

    def tell(self, task: Job | Probe, answer: Answer) -> Trial | None:
        """Record an answer. Return the trial if its job has ended."""
        if isinstance(task, Probe):
            self._probes.pop(task).resolution = as_resolution(task, answer)
            return None
        assert not isinstance(answer, Resolution)
        if isinstance(answer, Failure) and answer.bad_input:
            raise InputError(answer.error)
        running = self._running[task.trial]
        trial = self._record(running, answer)
        if isinstance(answer, Result) and answer.interim:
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

    def _resolved(self, candidate: Candidate) -> bool:
        if candidate.resolution is None and not self._probing:
            candidate.resolution = Resolution(self._space.active(candidate.genome))
        elif candidate.resolution is None and candidate not in self._probes.values():
            genome = candidate.genome
            candidate.resolution = self._resolutions.match(genome) or self._unbuildable.get(genome)
        return candidate.resolution is not None

    def _next_probe(self) -> Probe | None:
        for candidate in self._queue:
            if not self._resolved(candidate) and candidate not in self._probes.values():
                probe = Probe(candidate.genome, self._planner.space, candidate.seed)
                self._probes[probe] = candidate
                return probe
        return None

    def _admit(self, candidate: Candidate, seconds_left: float | None) -> Job | None:
        """Deal with the first candidate: replace it, answer it from the cache, or make it a job."""
        resolution = candidate.resolution
        assert resolution is not None
        known = self._numbers.get(resolution.config)
        if (
            resolution.error is None
            and known is None
            and len(self._taken) >= (self.plan.budget.trials or math.inf)
        ):
            self._blocked = OUT_OF_TRIALS
            return None
        self._learn(candidate, resolution)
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
            return self._start(number, candidate, resolution, epochs, seconds_left)
        return None

    def _learn(self, candidate: Candidate, resolution: Resolution) -> None:
        if not self._probing:
            return
        if (space := self._space.grown(resolution.declared)) is not self._space:
            self._space = space
            self._planner.notice(space)
            self.store.note(space=space.describe())
        if resolution.error is None:
            self._resolutions.add(resolution.config, Resolution(resolution.config))
            self._unbuildable_in_a_row = 0
        else:
            self._reject(candidate.genome | resolution.config, resolution.error)

    def _reject(self, genome: Config, error: str) -> None:
        self._unbuildable.add(genome, Resolution(genome, error=error))
        if (genome_hash := derive_seed(config_key(genome))) not in self.store.history.rejections:
            self.store.add_rejection(genome_hash, last_line(error))
        self._unbuildable_in_a_row += 1
        if self._unbuildable_in_a_row >= MIN_DRAWS:
            raise RunError(f"None of the last {MIN_DRAWS} models could be built. The last one:\n\n{error}")

    def _free_number(self) -> int:
        """The lowest unused one, so that a trial lost to a kill gets its old number again."""
        while self._next_number in self._taken:
            self._next_number += 1
        return self._next_number

    def _start(
        self,
        number: int,
        candidate: Candidate,
        resolution: Resolution,
        epochs: int,
        seconds_left: float | None,
    ) -> Job:
        config, earlier = resolution.config, self.store.history.trials.get(number)
        logs, state = self.store.resume_point(earlier) if earlier else ({}, None)
        job = Job(
            number,
            copy.deepcopy(config),  # the user's code may change it
            range(len(earlier.curve) if earlier and logs else 0, epochs),
            seed=derive_seed(self.plan.seed, config_key(config)),
            objective=next(iter(self.scoring.objectives), None),
            logs=logs,
            state=state,
            seconds_left=seconds_left,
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
        elif not (isinstance(answer, Result) and answer.interim):
            self.store.add_trial(trial)
        return trial


def as_resolution(probe: Probe, answer: Answer) -> Resolution:
    """A build that crashed or hung its worker is one more model that cannot be built."""
    if isinstance(answer, Failure):
        if answer.bad_input:
            raise InputError(answer.error)
        return Resolution(probe.genome, error=answer.error)
    assert isinstance(answer, Resolution)
    return answer


def _planner_for(strategy: BaseStrategy, plan: Plan, store: Store, timing: Timing) -> Planner:
    if isinstance(strategy, AsyncStrategy):
        return SteadyPlanner(strategy, plan, store, timing)
    assert isinstance(strategy, Strategy)
    return GenerationPlanner(strategy, plan, store)
