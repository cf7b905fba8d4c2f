"""The contract that every strategy keeps, as pytest tests. To hold your own to it:

class TestMine(StrategyContract):
    def strategy(self):
        return Mine(population=6)
"""

import math
import random
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import deap_hpo as dh
from deap_hpo.api.options import SearchOptions
from deap_hpo.api.session import Session, Subject
from deap_hpo.execution.executor import Evaluator
from deap_hpo.space.parameters import Parameter
from deap_hpo.strategies import BaseStrategy, Strategy
from deap_hpo.trials import Answer, Config, Job, Probe, Resolution, Result, Task, config_key

SPACE: dict[str, Parameter] = {
    "x": dh.Float(-5, 5),
    "rate": dh.Float(1e-4, 1, log=True),
    "width": dh.Int(16, 128, step=16),
    "rule": dh.Choice(["sgd", "adam", "rmsprop"]),
    "momentum": dh.Float(0, 0.9, step=0.1, when={"rule": "sgd"}),
    "fixed": dh.Int(3, 3),
}


def bowl(config: Config) -> float:
    numbers = (config["x"] - 2) ** 2 + abs(math.log10(config["rate"]) + 3) + abs(config["width"] - 96) / 50
    return numbers + config.get("momentum", 0.5)


def story(run: dh.Run) -> list[Any]:
    """All of a run that must not depend on timing."""
    return [[(t.number, t.config, t.status, t.score, t.generation) for t in run.trials], run.generations]


@dataclass(frozen=True)
class HpProblem:
    """Stands in for Keras: `build(hp)` declares parameters, then returns a score or raises."""

    build: Callable[[dh.HyperParameters], float]

    def start(self) -> Evaluator:
        return self._answer

    def _answer(self, task: Task) -> Iterator[Answer]:
        if isinstance(task, Job):
            yield Result({"score": [self.build(dh.HyperParameters(task.config))]})
        elif isinstance(task, Probe):
            hp, error = dh.HyperParameters(task.genome, space=task.space, seed=task.seed), None
            try:
                self.build(hp)
            except ValueError as cause:
                error = str(cause)
            yield Resolution(hp.values, hp.declared, error=error)

    def search(self, **search: Any) -> dh.Run:
        return Session(
            Subject(self, settings={}), SearchOptions(**{"workers": 0, "report": False} | search)
        ).run()


def growing(hp: dh.HyperParameters) -> float:
    """Which parameters there are depends on a value with 200 choices, so discovery cannot see them all."""
    x, kind = hp.Float("x", 0, 1), hp.Int("kind", 0, 199)
    if 0.8 < x < 0.95:
        raise ValueError("too large")
    return (x - 0.3) ** 2 + abs(kind - 60) / 100 + hp.Int(f"size_{kind}", 1, 9) / 20


class _Killed(BaseException):
    pass


class StrategyContract:
    def strategy(self) -> BaseStrategy:
        """Return a fresh strategy. A small population lets the tests cross more generations."""
        raise NotImplementedError

    def minimize(self, function: Any = bowl, space: Any = SPACE, **search: Any) -> dh.Run:
        return dh.minimize(function, space, strategy=self.strategy(), workers=0, **search)

    def test_values_are_legal_and_the_budget_is_kept(self) -> None:
        run = self.minimize(trials=47)
        assert [trial.number for trial in run.trials] == list(range(47))
        assert len({config_key(trial.config) for trial in run.trials}) == 47
        for trial in run.trials:
            assert trial.status == "complete", trial.error
            assert all(value in SPACE[name] for name, value in trial.config.items()), trial.config
            assert ("momentum" in trial.config) == (trial.config["rule"] == "sgd")

    def test_the_seed_alone_decides_the_history(self) -> None:
        first = story(self.minimize(trials=25, seed=1))
        random.seed(99)
        np.random.seed(99)
        assert story(self.minimize(trials=25, seed=1)) == first
        assert story(self.minimize(trials=25, seed=2)) != first

    def test_answers_may_come_in_any_order(self) -> None:
        search = dh.Search(SPACE, self.strategy(), trials=30)
        pending: list[Job] = []
        while pending := pending + list(filter(None, (search.ask() for _ in range(4 - len(pending))))):
            job = pending.pop(len(search.trials) % len(pending))
            search.tell(job, [bowl(job.config)])
        assert len(search.trials) == 30
        if isinstance(self.strategy(), Strategy):
            assert story(search.run) == story(self.minimize(trials=30))

    def test_two_objectives_with_failures_do_not_depend_on_the_order_of_answers(self) -> None:
        def search(order: Callable[[list[Job]], Iterable[Job]]) -> dh.Run:
            search = dh.Search(SPACE, self.strategy(), trials=20)
            while jobs := list(iter(search.ask, None)):
                for job in order(jobs):
                    search.tell(job, [(bowl(job.config), job.config["x"])] if job.trial % 2 else None)
            return search.run

        forwards, backwards = search(iter), search(reversed)
        assert forwards.pareto and len(backwards.trials) == 20
        if isinstance(self.strategy(), Strategy):
            assert story(forwards) == story(backwards)

    def test_failures_rank_last_and_leave_the_state_finite(self) -> None:
        calls = iter(range(1000))

        def unreliable(config: Config) -> float:
            mishap = next(calls) % 7
            return [math.nan, math.inf, -math.inf][mishap] if mishap < 3 else bowl(config) + 1 // (mishap - 3)

        run = self.minimize(unreliable, trials=42)
        assert [trial.score is None for trial in run.trials] == [number % 7 <= 3 for number in range(42)]
        assert run.best is not None and run.best.status == "complete"
        for name, array in run.history.state.items():
            assert array.dtype.kind != "f" or name.endswith(".fitness") or np.isfinite(array).all(), name

    def test_a_converged_search_ends_when_the_space_is_spent(self) -> None:
        space = {"a": dh.Int(1, 6), "b": dh.Choice(list("uvwxy"))}
        run = self.minimize(lambda config: config["a"], space, trials=100)
        assert (len(run.trials), run.stop_reason) == (30, "space exhausted")

    def test_one_parameter_and_a_flat_function_are_enough(self) -> None:
        assert len(self.minimize(lambda config: 0, {"x": dh.Float(0, 1)}, trials=40).trials) == 40

    def test_a_given_configuration_is_trial_0(self) -> None:
        given = {"x": 1.234, "rate": 0.003, "width": 96, "rule": "adam", "fixed": 3}
        assert self.minimize(trials=12, start_from=[given]).trials[0].config == given

    def test_a_growing_space_resumes_after_a_kill_at_every_evaluation(self, tmp_path: Path) -> None:
        calm = HpProblem(growing).search(strategy=self.strategy(), trials=24)
        assert all(trial.status == "complete" and len(trial.config) == 3 for trial in calm.trials)
        assert all(name in calm.space for trial in calm.trials for name in trial.config)
        evaluated: list[int] = []

        def kill(trial: dh.Trial) -> None:
            evaluated.append(trial.number)
            shutil.copytree(tmp_path / str(len(evaluated) - 1), tmp_path / str(len(evaluated)))  # as it lies
            raise _Killed

        for sitting in range(25):
            with suppress(_Killed):
                folder = tmp_path / str(sitting)
                HpProblem(growing).search(strategy=self.strategy(), trials=24, out=folder, on_trial=kill)
        assert evaluated == list(range(24))
        assert story(dh.load(folder)) == story(calm)
