"""Answers a worker's tasks: probes, jobs and the final test."""

import math
import time
import traceback
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from deap_hpo.datasets.dataset import Split
from deap_hpo.datasets.folds import folds_of
from deap_hpo.datasets.splitting import count_rows
from deap_hpo.errors import InputError
from deap_hpo.seeds import derive_seed, seeded
from deap_hpo.space.hp import HyperParameters
from deap_hpo.training.backends import backend  # first, as it loads Keras quietly
from deap_hpo.training.device import check_device
from deap_hpo.training.epochs import Residents, as_numbers
from deap_hpo.training.fit_call import FitCall
from deap_hpo.training.labels import check_labels
from deap_hpo.training.learner import Learner
from deap_hpo.training.loading import restored
from deap_hpo.training.own_fit import Outcome, result_of, run_own_fit
from deap_hpo.training.problem import KerasProblem
from deap_hpo.training.recipe import Recipe
from deap_hpo.training.shapes import build_layers, count_parameters
from deap_hpo.training.stack.blueprint import blueprint_of
from deap_hpo.training.streams import Stream, is_batched
from deap_hpo.training.training import Training
from deap_hpo.trials import (
    Answer,
    Cohort,
    Config,
    FinalTest,
    Job,
    Part,
    Probe,
    Resolution,
    Result,
    Task,
    config_key,
    is_last,
)

Bookmark = tuple[str, int, int]  # which training, and at which epoch


class Trainer:
    def __init__(self, problem: KerasProblem) -> None:
        self._problem = problem
        with seeded(), backend.around_a_task():
            check_device()
            _, settings = problem.loaded
            settings.start_session()  # floatx decides how the data is held
        data, folds = problem.data, problem.rules.folds
        self._folds = folds_of(data, folds) if folds else [(data.train, data.validation)]
        self._residents = Residents(split for fold in self._folds for split in fold)
        # A paused training often goes on at once. Kept until the next task, it need not be traced again.
        self._paused: dict[Bookmark, list[Learner]] = {}

    def __call__(self, task: Task) -> Iterator[Answer]:
        if not (isinstance(task, Job) and _bookmark(task, task.epochs.start) in self._paused):
            self._paused.clear()
        with backend.around_a_task():
            for answer in self._answers(task):
                if not is_last(answer):
                    yield answer
        yield answer  # only now, since a caller that has its last answer may never come back

    def _answers(self, task: Task) -> Iterable[Answer]:
        match task:
            case Probe():
                return [self._probe(task)]
            case Job():
                return filter(None, self._run(task, time.monotonic()))
            case Cohort():
                return self._run_together(task)
            case FinalTest():
                return [self._test(task)]

    def _probe(self, probe: Probe) -> Resolution:
        problem = self._problem
        hp = HyperParameters(probe.genome, space=probe.space, overrides=problem.overrides, seed=probe.seed)
        try:
            with seeded(probe.seed):
                recipe = Recipe(problem, hp, probe.seed)
                rehearsal = recipe.rehearse(*self._folds[0], declaring=True)
                if call := rehearsal.call:
                    build_layers(recipe.model, call.train)
                    check_labels(recipe.model, call)
        except InputError:
            raise
        except Exception:
            return Resolution(hp.values, hp.declared, error=traceback.format_exc())
        size, limit = count_parameters(recipe.model), problem.rules.max_parameters
        if limit is not None and size > limit:
            error = f"The model has {size:,} parameters, and max_parameters is {limit:,}."
            return Resolution(hp.values, hp.declared, size, error)
        blueprint = call and rehearsal.only_calls_fit and blueprint_of(recipe.model, call, self._residents)
        footprint = blueprint.footprint * len(self._folds) * problem.rules.repeats if blueprint else None
        return Resolution(hp.values, hp.declared, size, footprint=footprint)

    def _run_together(self, cohort: Cohort) -> Iterator[Part | Result]:
        """The jobs take turns, each up to the beginning of its next epoch."""
        started = time.monotonic()
        turns = deque((job.trial, self._run(job, started, len(cohort.jobs))) for job in cohort.jobs)
        while turns:
            trial, results = turns.popleft()
            for result in results:
                if result is None:
                    turns.append((trial, results))
                    break
                yield Part(trial, result)
        yield Result()

    def _run(self, job: Job, started: float, cohort_size: int = 0) -> Iterator[Result | None]:
        learners = self._paused.pop(_bookmark(job, job.epochs.start), [])
        learners, outcomes = (
            (learners, []) if learners else self._begin(job, started, stacked=cohort_size > 0)
        )
        if outcomes:
            yield replace(result_of(outcomes), seconds=time.monotonic() - started)
            return
        for result in Training(job, self._problem.rules, learners, started).results(cohort_size):
            yield result
        if result and not result.finished and not cohort_size:
            self._paused[_bookmark(job, len(next(iter(result.logs.values()))))] = learners

    def _begin(self, job: Job, started: float, stacked: bool) -> tuple[list[Learner], list[Outcome]]:
        """A learner for each fold and repeat, or the outcomes of a `fit` that must run as written."""
        rules = self._problem.rules
        learners, outcomes = [], []
        trainings = self._folds * rules.repeats
        share = (math.inf if job.seconds_left is None else job.seconds_left) / len(trainings)
        for number, (train, validation) in enumerate(trainings):
            seed = derive_seed(job.seed, number)
            with seeded(seed):
                recipe = Recipe(self._problem, self._hp(job.config), seed)
                rehearsal = recipe.rehearse(train, validation)
                if rehearsal.call and rehearsal.only_calls_fit:
                    learners.append(Learner(recipe.model, rehearsal.call, self._residents, seed, stacked))
                    continue
                hp = self._hp(job.config)
                recipe = Recipe(self._problem, hp, seed)  # the rehearsal may have changed the model
                deadline = started + share * (number + 1)
                outcomes.append(run_own_fit(recipe, train, validation, job.objective, deadline))
            if late := [name for name in hp.values if name not in job.config]:
                raise InputError(
                    f"Declare {late[0]!r} before the first training step, or it cannot be searched."
                )
        return learners, outcomes

    def _test(self, task: FinalTest) -> Result:
        started, test = time.monotonic(), self._problem.data.test
        if test is None:
            return Result()
        with seeded():
            # The test set takes the validation set's place, so that the user's `fit` prepares it alike.
            model, call = restored(self._problem, task.config, task.model, test)
            if call is None or call.validation is None or self._ignored(test, call, task.config):
                raise InputError("This fit does not hand validation_data to model.fit, so test it yourself.")
            check_labels(model, call)
            x, y, sample_weight = call.validation
            batch_size = None if is_batched(x) else call.validation_batch_size
            logs = model.evaluate(x, y, batch_size, verbose=0, sample_weight=sample_weight, return_dict=True)
        curves = {f"test_{name}": [value] for name, value in as_numbers(logs).items()}
        return Result(curves, seconds=time.monotonic() - started)

    def _ignored(self, test: Split, call: FitCall, config: Config) -> bool:
        """Whether `fit` validates on data of its own, whose score must not pass for the test set's."""
        train = self._problem.data.train
        other = Recipe(self._problem, self._hp(config), 0).rehearse(train, train).call
        unmoved = other is not None and _extent(other.validation) == _extent(call.validation)
        return unmoved and _extent(train) != _extent(test)

    def _hp(self, config: Config) -> HyperParameters:
        return HyperParameters(config, overrides=self._problem.overrides)


def _bookmark(job: Job, epoch: int) -> Bookmark:
    return config_key(job.config), job.seed, epoch


def _extent(split: Split | None) -> object:
    """Enough to tell two sets apart: the number of rows, or the stream itself."""
    if split is None:
        return None
    return split.x if is_batched(split.x) or isinstance(split.x, Stream) else count_rows(split)
