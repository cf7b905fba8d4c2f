"""Other tuners at their default settings, behind the `ask` and `tell` of `dh.Search`, for one worker."""

import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

from scipy import special

import deap_hpo as dh
from deap_hpo.space.parameters import Parameter
from deap_hpo.trials import Job, config_key
from tools.search_quality.ablations import ABLATIONS
from tools.search_quality.simulation import Tuner
from tools.search_quality.tasks import Task


class Optuna:
    def __init__(self, task: Task, seed: int, sampler: str, pruner: str | None = None) -> None:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        # The same function as Optuna's own, which loops in Python and takes most of a benchmark's time.
        optuna.samplers._tpe._truncnorm._log_ndtr = special.log_ndtr
        # A trial reports only at the epochs where its pruner can act.
        pruning, self._stops = {
            None: (optuna.pruners.NopPruner(), []),
            "median": (optuna.pruners.MedianPruner(), range(1, task.epochs)),
            "hyperband": (optuna.pruners.HyperbandPruner(1, task.epochs), [3**k for k in range(10)]),
        }[pruner]
        self._study = optuna.create_study(
            sampler=getattr(optuna.samplers, sampler)(seed=seed),
            pruner=pruning,
            study_name=str(seed),  # Hyperband draws a trial's bracket from it
        )
        self._task, self._pruned = task, optuna.trial.TrialState.PRUNED
        self._done = 0
        self._numbers_only = sampler == "CmaEsSampler"  # it would draw a category at random

    def ask(self) -> Job:
        if not self._done:
            self._trial = self._study.ask()
            self._config = {name: self._suggest(name, p) for name, p in self._task.space.items()}
        stop = min(stop for stop in [*self._stops, self._task.epochs] if stop > self._done)
        return Job(self._trial.number, self._config, range(self._done, stop))

    def tell(self, job: Job, scores: list[float], seconds: float) -> None:
        self._trial.report(scores[-1], job.epochs.stop)
        self._done = 0
        if job.epochs.stop == self._task.epochs:
            self._study.tell(self._trial, scores[-1])
        elif self._trial.should_prune():
            self._study.tell(self._trial, state=self._pruned)
        else:
            self._done = job.epochs.stop

    def _suggest(self, name: str, parameter: Any) -> Any:
        if not isinstance(parameter, dh.Choice):
            suggest = self._trial.suggest_int if isinstance(parameter, dh.Int) else self._trial.suggest_float
            return suggest(name, parameter.low, parameter.high, log=parameter.log)
        values = list(parameter.values)
        if parameter.ordered or self._numbers_only:
            return values[self._trial.suggest_int(name, 0, len(values) - 1)]
        return self._trial.suggest_categorical(name, values)


class DEHB:
    """A configuration that it promotes goes on from where it paused, so it pays only the increment."""

    def __init__(self, task: Task, seed: int) -> None:
        import dehb

        self._folder = tempfile.TemporaryDirectory()
        self._dehb = dehb.DEHB(
            dimensions=len(task.space),
            min_fidelity=1,
            max_fidelity=task.epochs,
            n_workers=1,
            seed=seed,
            output_path=self._folder.name,
            save_freq="end",
            log_level="ERROR",
        )
        self._space: dict[str, Parameter] = task.space
        self._latest: dict[str, Job] = {}
        self._trials = 0

    def ask(self) -> Job:
        self._asked = self._dehb.ask()
        positions, stop = self._asked["config"].tolist(), round(self._asked["fidelity"])
        config = {name: p.at(x) for (name, p), x in zip(self._space.items(), positions, strict=True)}
        earlier = self._latest.get(config_key(config))
        if earlier and earlier.epochs.stop < stop:
            job = Job(earlier.trial, config, range(earlier.epochs.stop, stop))
        else:
            job = Job(self._trials, config, range(stop))
            self._trials += 1
        self._latest[config_key(config)] = job
        return job

    def tell(self, job: Job, scores: list[float], seconds: float) -> None:
        self._dehb.tell(self._asked, {"fitness": scores[-1], "cost": seconds})


PEERS: dict[str, Callable[[Task, int], Tuner]] = {
    "optuna-tpe": partial(Optuna, sampler="TPESampler"),
    "optuna-tpe-hyperband": partial(Optuna, sampler="TPESampler", pruner="hyperband"),
    "optuna-tpe-median": partial(Optuna, sampler="TPESampler", pruner="median"),
    "optuna-gp": partial(Optuna, sampler="GPSampler"),
    "optuna-cma-es": partial(Optuna, sampler="CmaEsSampler"),
    "dehb": DEHB,
}
NEED_CURVES = {"optuna-tpe-hyperband", "optuna-tpe-median", "dehb"}


def make_tuner(method: str, task: Task, seed: int) -> Tuner:
    """`method` names a peer, or one of our strategies."""
    if method in PEERS:
        return PEERS[method](task, seed)
    return dh.Search(task.space, "auto" if method in ABLATIONS else method, task.epochs, seed)
