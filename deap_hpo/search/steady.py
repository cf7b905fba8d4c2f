"""Runs a strategy that has no generations: it is asked whenever a worker is free."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from deap_hpo.search.planner import Candidate, Plan, Planner
from deap_hpo.search.scoring import Scoring
from deap_hpo.seeds import derive_seed, seeded
from deap_hpo.space.space import Space
from deap_hpo.storage.store import Store
from deap_hpo.strategies import AsyncStrategy, Situation
from deap_hpo.trials import Config, Trial, config_key

OUT_OF_TRIALS = "trial budget spent"


@dataclass
class Timing:
    """What the loop knows of time. A run that must repeat exactly does not let a strategy heed it."""

    heeded: bool = True
    seconds_left: float | None = None


@dataclass(eq=False)
class _Offer(Candidate):
    reserves: Iterator[Config] = field(default_factory=lambda: iter(()))


class SteadyPlanner(Planner):
    def __init__(
        self, strategy: AsyncStrategy, plan: Plan, scoring: Scoring, store: Store, timing: Timing
    ) -> None:
        super().__init__(plan, store)
        self.strategy, self._scoring, self._timing = strategy, scoring, timing
        self.notice(plan.space)
        self._trials = store.history.in_order()
        self._places = {config_key(trial.config): place for place, trial in enumerate(self._trials)}
        self._met = {trial.number for trial in self._trials}
        self._epochs = sum(len(trial.curve) for trial in self._trials)
        self._restarts: deque[float] = deque(maxlen=50)
        self._told_once: set[int] = set()
        self._exhausted: str | None = None
        self._first = deque(
            Candidate(t.config, t.number, t.target_epochs) for t in self._trials if t.cut_short
        )
        given = enumerate(self._given_genomes())
        self._first += (Candidate(genome, number) for number, genome in given if number not in self._met)

    def propose(self, pending: list[Config]) -> Candidate | None:
        if self._first:
            return self._first.popleft()
        places = [self._places.get(config_key(config)) for config in pending]
        trials_left = (self.plan.budget.trials or math.inf) - len(self._trials) - places.count(None)
        closing = self._exhausted or (OUT_OF_TRIALS if trials_left <= 0 else self._out_of_patience())
        situation = self._situation(pending, set(places) - {None}, 0 if closing else trials_left)
        seed = derive_seed(self.plan.seed, len(self._trials), self._epochs, len(pending))
        with seeded(seed):
            proposal = self.strategy.ask(situation)
        if proposal:
            epochs = min(max(proposal.epochs or self.plan.epochs, 1), self.plan.epochs)
            place = self._places.get(config_key(proposal.genome))
            if place is not None and situation.is_paused(place) and epochs > len(self._trials[place].curve):
                return Candidate(proposal.genome, seed, epochs)
            if not closing:
                return _Offer(proposal.genome, seed, epochs, True, reserves=iter(proposal.reserves))
        if not pending:
            self.stop_reason = closing or "the strategy has nothing more to try"
        return None

    def redraw(self, candidate: Candidate) -> bool:
        if isinstance(candidate, _Offer) and (genome := next(candidate.reserves, None)):
            candidate.genome, candidate.resolution = genome, None
            return True
        found = super().redraw(candidate)
        if not found:  # paused trials may still be finished
            self._exhausted, self.stop_reason = self.stop_reason, None
        return found

    def settle(self, candidate: Candidate, trial: Trial) -> None:
        place = self._places.setdefault(config_key(trial.config), len(self._trials))
        self._epochs += len(trial.curve)
        if place == len(self._trials):
            self._trials.append(trial)
            self._told_once.add(trial.number)
        else:
            earlier, self._trials[place] = self._trials[place], trial
            self._epochs -= len(earlier.curve)
            self._time_restart(earlier, trial)
            self._told_once.discard(trial.number)

    def notice(self, space: Space) -> None:
        self.space, self.encoding = space, self.strategy.make_encoding(space)
        self._memo: dict[str, Any] = {}

    def _situation(self, pending: list[Config], running: set[Any], trials_left: float) -> Situation:
        return Situation(
            self.encoding,
            self._trials,
            pending,
            self.plan.epochs,
            seed=derive_seed(self.plan.seed),
            running=running,
            trials_left=trials_left,
            timed=self._timing.heeded and any(trial.seconds > 0 for trial in self._trials[-20:]),
            seconds_left=self._timing.seconds_left,
            restart=self._restart_epochs(),
            fitness_at=self._scoring.fitness_at,
            memo=self._memo,
        )

    def _out_of_patience(self) -> str | None:
        best, patience = self.store.history.best, self.plan.budget.patience
        spent = patience and best and len(self._trials) - best.number > patience
        return f"no improvement in {patience} trials" if spent else None

    def _time_restart(self, earlier: Trial, trial: Trial) -> None:
        """Two jobs of different lengths tell the cost of a start from that of an epoch."""
        first, second = len(earlier.curve), len(trial.curve) - len(earlier.curve)
        if self._timing.heeded and trial.number in self._told_once and second > first and trial.seconds > 0:
            epoch_seconds = (trial.seconds - 2 * earlier.seconds) / (second - first)
            self._restarts.append(earlier.seconds / epoch_seconds - first if epoch_seconds > 0 else math.inf)

    def _restart_epochs(self) -> float | None:
        """A low estimate: once a strategy stops pausing, no later timing can correct one that is too high."""
        return max(sorted(self._restarts)[len(self._restarts) // 4], 0) if len(self._restarts) > 4 else None
