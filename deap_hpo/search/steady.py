"""Runs a strategy that has no generations: it is asked whenever a worker is free."""

from collections import deque

from deap_hpo.search.planner import Candidate, Plan, Planner
from deap_hpo.seeds import derive_seed, seeded
from deap_hpo.space.space import Space
from deap_hpo.storage.store import Store
from deap_hpo.strategies import AsyncStrategy, Situation
from deap_hpo.trials import Config, Trial, config_key


class SteadyPlanner(Planner):
    def __init__(self, strategy: AsyncStrategy, plan: Plan, store: Store) -> None:
        super().__init__(plan, store)
        self.strategy = strategy
        self.notice(plan.space)
        trials = store.history.trials.values()
        self._met = {trial.number for trial in trials}
        self._epochs = {trial.number: len(trial.curve) for trial in trials}
        self._first = deque(Candidate(t.config, t.number, t.target_epochs) for t in trials if t.cut_short)
        given = enumerate(self._given_genomes())
        self._first += (Candidate(genome, number) for number, genome in given if number not in self._met)
        self._paused = {config_key(trial.config): trial for trial in trials if trial.status == "stopped"}

    def propose(self, pending: list[Config]) -> Candidate | None:
        if self._first:
            return self._first.popleft()
        history, patience = self.store.history, self.plan.budget.patience
        if patience and history.best and len(history.trials) - history.best.number > patience:
            self.stop_reason = f"no improvement in {patience} trials"
            return None
        seed = derive_seed(self.plan.seed, len(history.trials), sum(self._epochs.values()), len(pending))
        with seeded(seed):
            proposal = self.strategy.ask(
                Situation(self.encoding, history.trials.values(), pending, self.plan.epochs)
            )
        if proposal is None:
            self.stop_reason = None if pending else "the strategy has nothing more to try"
            return None
        epochs = min(max(proposal.epochs or self.plan.epochs, 1), self.plan.epochs)
        paused = self._paused.get(key := config_key(proposal.genome))
        goes_on = paused is not None and epochs > len(paused.curve)
        if goes_on:
            del self._paused[key]
        return Candidate(proposal.genome, seed, epochs, must_be_new=not goes_on)

    def settle(self, candidate: Candidate, trial: Trial) -> None:
        self._epochs[trial.number] = len(trial.curve)
        self._paused.pop(key := config_key(trial.config), None)
        if trial.status == "stopped":
            self._paused[key] = trial

    def notice(self, space: Space) -> None:
        self.space, self.encoding = space, self.strategy.make_encoding(space)
