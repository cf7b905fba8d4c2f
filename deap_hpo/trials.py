"""The plain data that everything else passes around: tasks for workers, their answers, and trials."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from deap_hpo.objectives import Objective

Config = dict[str, Any]  # parameter name -> a value that JSON can hold
Logs = dict[str, list[float]]  # metric name -> its value at each epoch, from the first
Status = Literal["complete", "stopped", "failed"]


def config_key(config: Mapping[str, Any]) -> str:
    """Return text that is equal for equal configurations, and tells 1 from 1.0 and True."""
    return json.dumps(config, sort_keys=True)


def last_line(error: str) -> str:
    """Return the line of a traceback that names the exception, or all of a one-line cause."""
    lines = [line for line in error.splitlines() if line.strip()] or [""]
    frames = [index for index, line in enumerate(lines) if line.startswith('  File "')]
    return next((line for line in lines[frames[-1] if frames else 0 :] if not line[:1].isspace()), lines[-1])


@dataclass(frozen=True, eq=False)
class Probe:
    """Build the model without training it, to learn which genes it reads. Answered by a `Resolution`."""

    genome: Config
    space: Mapping[str, Any]  # the parameters that the genome was drawn from
    seed: int  # draws the values that the genome lacks


@dataclass(frozen=True, eq=False)
class Job:
    """Train one configuration for a range of epochs. Answered by one or more `Result`s."""

    trial: int
    config: Config
    epochs: range
    seed: int = 0
    objective: Objective | None = None  # None leaves the choice to the first model trained
    logs: Logs = field(default_factory=dict, repr=False)  # of the epochs before this job
    state: bytes | None = field(default=None, repr=False)  # `Result.state` of the job before
    seconds_left: float | None = None  # pause rather than start an epoch that would end later


@dataclass(frozen=True, eq=False)
class Cohort:
    """Jobs that one worker trains side by side. Answered by their `Part`s, and then by an empty `Result`."""

    jobs: tuple[Job, ...]


@dataclass(frozen=True, eq=False)
class FinalTest:
    """Score the winner on the test set. Answered by a `Result` whose metrics start with `test_`."""

    config: Config
    model: bytes = field(repr=False)


@dataclass(frozen=True)
class Resolution:
    """What a build read, and whether it gave a model."""

    config: Config  # the active parameters; after an error, those read before it
    declared: Mapping[str, Any] = field(default_factory=dict)  # every parameter met, active or not
    parameters: int | None = None  # the model's size
    error: str | None = None  # why it cannot be built
    footprint: int | None = None  # the numbers that it takes up in a cohort; None if it trains alone


@dataclass(frozen=True)
class Result:
    """Where a training stands. It covers every epoch from the first, so receiving it twice is harmless."""

    logs: Logs = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)  # those that no epoch changes: "parameters"
    seconds: float = 0.0  # spent on this job so far
    objective: Objective | None = None  # the one that chose the best epoch
    finished: bool = True  # False: paused, and a later job may go on from `state`
    interim: bool = False  # True: a safety copy, and the same job is still running
    state: bytes | None = field(default=None, repr=False)
    model: bytes | None = field(default=None, repr=False)  # a .keras file with the best epoch's weights


@dataclass(frozen=True)
class Part:
    """A result of one job of a cohort."""

    trial: int
    result: Result


@dataclass(frozen=True)
class Failure:
    """The answer to any task that raised, crashed its process or ran out of time."""

    error: str  # the traceback, or the cause in words
    seconds: float = 0.0
    bad_input: bool = False  # an `InputError`: every task would fail alike, so the run stops


Task = Probe | Job | Cohort | FinalTest
Answer = Resolution | Result | Part | Failure


def is_last(answer: Answer) -> bool:
    """Whether its task has ended."""
    return not (isinstance(answer, Part) or (isinstance(answer, Result) and answer.interim))


@dataclass(frozen=True)
class Trial:
    """One configuration and how it did."""

    number: int
    config: Config
    status: Status
    score: float | None = None  # the objective at its best epoch
    fitness: tuple[float, ...] = ()  # what the strategy minimises; empty after a failure
    metrics: dict[str, float] = field(default_factory=dict)  # at the best epoch
    curve: list[float] = field(default_factory=list, repr=False)  # the objective at each epoch
    logs: Logs = field(default_factory=dict, repr=False)
    seconds: float = 0.0
    finished_at: float = 0.0  # on the run's clock, which sums over resumes
    target_epochs: int = 1  # where its last job was to end; beyond `curve` if that job was cut short
    generation: int | None = None
    error: str | None = None

    @property
    def cut_short(self) -> bool:
        """Whether the clock or a kill ended its last job early."""
        return self.status == "stopped" and len(self.curve) < self.target_epochs
