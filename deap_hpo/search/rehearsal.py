"""A dry run: find the space, build random models, and time a few of them briefly."""

import random
from collections.abc import Mapping
from dataclasses import dataclass
from time import monotonic
from typing import Any

from deap_hpo.errors import RunError
from deap_hpo.execution.executor import Executor
from deap_hpo.search.batch import last_replies
from deap_hpo.search.discovery import build_all, discover
from deap_hpo.search.scoring import Scoring
from deap_hpo.seeds import derive_seed
from deap_hpo.space.space import Space
from deap_hpo.trials import Config, Failure, Job, Probe, Resolution, Result, Trial

BUILDS, MOST_BUILDS = 30, 600  # more than the first only until one gives a model
TIMED_SIZES = (1 / 2, 1 / 6, 5 / 6)  # quantiles: the middle of each third of the models
GLIMPSE, LONG_EPOCH, ENOUGH_TIMING = 5.0, 30.0, 60.0  # seconds


@dataclass(frozen=True)
class Rehearsal:
    space: Space
    builds: list[Resolution]  # of random genomes
    timed: list[Trial]  # the short trainings; some may have failed
    training_seconds: list[float]  # what each that did not fail would take in full
    start_seconds: float  # until the space was found
    workers: int


def rehearse(
    executor: Executor,
    scoring: Scoring,
    epochs: int,
    seed: int,
    given: list[Config],
    overrides: Mapping[str, Any],
) -> Rehearsal:
    began = monotonic()
    space = discover(executor, seed, given, overrides)
    start_seconds = monotonic() - began
    builds: list[Resolution] = []
    while all(build.error for build in builds):
        if len(builds) >= MOST_BUILDS:
            raise RunError(f"None of {len(builds)} random models could be built:\n\n{builds[0].error}")
        builds += _random_builds(executor, space, derive_seed(seed, "check", len(builds)))
    for build in builds:
        space = space.grown(build.declared)

    by_size = sorted((build for build in builds if not build.error), key=lambda build: build.parameters or 0)
    timer, timed, seconds = _Timer(executor, scoring, epochs, seed), [], []
    for place in dict.fromkeys(int(quantile * len(by_size)) for quantile in TIMED_SIZES):
        timed.append(glimpse := timer.train(by_size[place].config, epochs, GLIMPSE))
        if glimpse.fitness:
            seconds.append(timer.full_seconds(glimpse))
        if seconds and timer.spent > ENOUGH_TIMING:
            break
    return Rehearsal(space, builds, timed, seconds, start_seconds, max(executor.free_slots, 1))


def _random_builds(executor: Executor, space: Space, seed: int) -> list[Resolution]:
    rng = random.Random(seed)
    probes = [Probe(space.sample(rng), space, derive_seed(seed, number)) for number in range(BUILDS)]
    return build_all(executor, probes)


@dataclass
class _Timer:
    executor: Executor
    scoring: Scoring
    epochs: int
    seed: int
    spent: float = 0.0

    def train(self, config: Config, epochs: int, seconds: float | None = None) -> Trial:
        job = Job(0, config, range(epochs), self.seed, self.scoring.lead, seconds_left=seconds)
        [(_, answer)] = last_replies(self.executor, [job])
        assert isinstance(answer, Result | Failure)
        self.spent += answer.seconds
        return self.scoring.judge(Trial(0, config, "failed", seconds=answer.seconds), answer)

    def full_seconds(self, glimpse: Trial) -> float:
        """A second training of another length tells the cost of an epoch from that of compiling."""
        if glimpse.status == "complete":
            return glimpse.seconds
        done = len(glimpse.curve)
        per_epoch = glimpse.seconds / done
        if glimpse.seconds < LONG_EPOCH:
            other = self.train(glimpse.config, 1) if done > 1 else self._longer_than(glimpse)
            if other.fitness and len(other.curve) != done:
                slope = (other.seconds - glimpse.seconds) / (len(other.curve) - done)
                per_epoch = min(max(slope, 0), per_epoch)
        return glimpse.seconds + per_epoch * (self.epochs - done)

    def _longer_than(self, glimpse: Trial) -> Trial:
        """A training pauses unless another epoch like its last would fit, hence twice the time."""
        return self.train(glimpse.config, self.epochs, 2 * glimpse.seconds + GLIMPSE)
