"""Runs a generational strategy, one yield at a time.

Each step is seeded from (seed, generation, stage). So after a kill the open generation can be run
again from the stored state: it yields the same individuals, and the cache has their scores.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager

from deap import tools

from deap_hpo.errors import InputError
from deap_hpo.history import Generation
from deap_hpo.search.planner import Candidate, Plan, Planner
from deap_hpo.search.state import individuals_of, pack, unpack
from deap_hpo.seeds import derive_seed, seeded
from deap_hpo.space.individual import FAILED, Cost, Individual
from deap_hpo.space.space import Space
from deap_hpo.storage.store import Store
from deap_hpo.strategies import State, Strategy
from deap_hpo.trials import Config, Trial

CONVERGED_AFTER = 3  # generations in a row with no new configuration


class GenerationPlanner(Planner):
    generation: int
    state: State

    def __init__(self, strategy: Strategy, plan: Plan, store: Store) -> None:
        super().__init__(plan, store)
        history = store.history
        self.strategy = strategy
        self.generation = len(history.generations)
        self._found_space = plan.space
        self._use(plan.space.as_described(history.facts.state_space))
        earlier = [trial for trial in history.trials.values() if (trial.generation or 0) < self.generation]
        self._met = {trial.number for trial in earlier}
        self._last_fruitful = max((trial.generation or 0 for trial in earlier), default=0)
        self._batch: list[Candidate] = []  # what the strategy last yielded
        self._waiting: deque[Candidate] = deque()  # those of it that are yet to be proposed
        self._trials: dict[Candidate, Trial] = {}  # those of it that are settled
        with seeded(plan.seed, "prepare"):
            strategy.check(self.encoding)
            if history.generations:
                self.state = strategy.start(unpack(history.state, self.encoding)["population"])
        self._batches = self._run()

    def propose(self, pending: list[Config]) -> Candidate | None:
        self._advance()
        return self._waiting.popleft() if self._waiting else None

    def settle(self, candidate: Candidate, trial: Trial) -> None:
        self._trials[candidate] = trial

    def notice(self, space: Space) -> None:
        self._found_space = space

    def _advance(self) -> None:
        while len(self._trials) == len(self._batch) and not self.stop_reason:
            for candidate in self._batch:
                self._score(candidate, self._trials.pop(candidate))
            self._batch = next(self._batches, [])
            self._waiting.extend(self._batch)

    def _score(self, candidate: Candidate, trial: Trial) -> None:
        individual, best = candidate.individual, self.store.history.best
        assert individual is not None
        individual.replaced = candidate.redraws > 0
        if individual.replaced:
            individual[:] = self.encoding.encode(candidate.genome)
        costs = [max(min(cost, FAILED / 2), -FAILED) for cost in trial.fitness]
        individual.fitness = Cost(costs or [FAILED] * (len(best.fitness) if best else 1))
        individual.trial = trial.number
        individual.found = {name: value for name, value in trial.config.items() if name not in self.space}

    def _run(self) -> Iterator[list[Candidate]]:
        while not (reason := self._reason_to_stop()):
            met_before = len(self._met)
            if self.generation:  # always by way of the stored arrays, so that a resumed run cannot differ
                vars(self.state).update(unpack(self.store.history.state, self.encoding))
                self.state.generation = self.generation
            if self.generation == 0 or self.generation - self._last_fruitful > CONVERGED_AFTER:
                yield from self._found_population()
            else:
                yield from self._evolve()
            if len(self._met) > met_before:
                self._last_fruitful = self.generation
            self._close_generation()
        self.stop_reason = reason

    def _found_population(self) -> Iterator[list[Candidate]]:
        """Score new random individuals beside the given ones or, after convergence, beside the best."""
        survivors = [self.state.best] if self.generation else []
        given = [] if self.generation else self._given_genomes()
        size = self.strategy.population_size(self.space)
        with self._seeded("found"):
            drawn = [self.encoding.sample() for _ in range(size - len(given) - len(survivors))]
        population = [*map(self.encoding.encode, given), *drawn]
        batch = self._candidates(population, stage=0)
        for candidate, genome in zip(batch, given, strict=False):
            candidate.genome = genome  # exactly as given, even if the encoding has to round it
        for candidate in batch[len(given) :]:
            candidate.must_be_new = True
        yield batch
        with self._seeded("start"):
            self.state = self.strategy.start(tools.selBest(survivors + population, size))

    def _evolve(self) -> Iterator[list[Candidate]]:
        steps, stage = self.strategy.evolve(self.state), 0
        while True:
            with self._seeded(stage):
                individuals = next(steps, None)
            if individuals is None:
                return
            yield self._candidates(individuals, stage)
            stage += 1

    def _candidates(self, individuals: list[Individual], stage: int) -> list[Candidate]:
        for individual in individuals:
            if not isinstance(individual, Individual) or len(individual) != self.encoding.length:
                raise InputError(
                    f"{self.strategy.label} must yield individuals of {self.encoding.length} genes, "
                    f"but one was {individual!r}. Does an operator change the length?"
                )
            self.encoding.repair(individual)
        return [
            Candidate(
                each.genome(), derive_seed(self.plan.seed, self.generation, stage, place), individual=each
            )
            for place, each in enumerate(individuals)
        ]

    def _close_generation(self) -> None:
        if self._found_space != self.space:
            self._use(self._found_space)
            with self._seeded("grow"):
                for individual in individuals_of(self.state):
                    self.encoding.adopt(individual)
                self.strategy.grow(self.state)
        generation = Generation(self.generation, [individual.trial for individual in self.state.population])
        self.store.add_generation(generation, pack(self.state, self.encoding), self._description)
        self.generation += 1

    def _reason_to_stop(self) -> str | None:
        budget, best = self.plan.budget, self.store.history.best
        if budget.generations and self.generation >= budget.generations:
            return f"{budget.generations} generations done"
        if budget.patience and best and self.generation - (best.generation or 0) > budget.patience:
            return f"no improvement in {budget.patience} generations"
        return None

    def _use(self, space: Space) -> None:
        self.space, self.encoding = space, self.strategy.make_encoding(space)
        self._description = space.describe()

    def _seeded(self, stage: int | str) -> AbstractContextManager[None]:
        return seeded(self.plan.seed, self.generation, stage)
