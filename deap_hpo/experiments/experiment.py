"""An experiment's settings, and the search that they describe."""

import math
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import Field

from deap_hpo import strategies
from deap_hpo.api.options import SearchOptions, default_strategy
from deap_hpo.api.session import Session, Subject
from deap_hpo.api.tune import TuneOptions, keras_subject
from deap_hpo.datasets import Dataset, load_dataset
from deap_hpo.datasets.splitting import count_rows
from deap_hpo.errors import unknown
from deap_hpo.experiments.builders import NamedBuilder
from deap_hpo.experiments.tables import merged
from deap_hpo.models import default_family, family_arguments
from deap_hpo.search.scoring import Scoring
from deap_hpo.strategies import BaseStrategy
from deap_hpo.training.problem import KerasProblem, TrainingRules


class Experiment(TuneOptions):
    """Every key of an experiment's TOML. Those of `dh.tune` are inherited."""

    name: str
    variant: str = ""  # "paper" once the [paper] table has been applied
    description: str = ""
    imports: str | None = None  # the folder from which `module:name` is imported
    data: str = "digits"
    target: str | None = None
    data_options: dict[str, Any] = Field(default_factory=dict)
    model: str | None = None  # None: a family that suits the data
    space: dict[str, Any] = Field(default_factory=dict)
    objective: str | list[str] | None = None
    fitness: str | None = None
    strategy: dict[str, Any] = Field(default_factory=dict)
    strategies: dict[str, dict[str, Any]] = Field(default_factory=dict)  # values for whichever is chosen
    paper: dict[str, Any] | None = None

    def session(self, started: float | None = None) -> Session:
        """Check every name, load the data, and return the search, ready to run."""
        options = SearchOptions.within(dict(self) | {"strategy": self.make_strategy(), "out": self.folder()})
        return Session(self.subject(), options, started)

    def subject(self) -> Subject:
        data = load_dataset(self.data, **{"target": self.target} | self.data_options)
        arguments = family_arguments(data) | {"training_steps": self._training_steps(data)}
        builder = NamedBuilder.find(self.model or default_family(data), arguments)
        # A family's regression loss is scaled, whereas its RMSE is in the target's units.
        regression = data.classes is None and builder.source is None
        scoring = Scoring(self.objective or ("val_rmse" if regression else None), self.fitness)
        problem = KerasProblem(builder, data, TrainingRules.within(dict(self)), self.space)
        # With the defaults of today spelt out, a later release resumes the run as it began.
        chosen = {
            "strategy": self.strategy | {"name": self._strategy_name()},
            "model": self.model or builder.module,
        }
        recipe = (
            self.model_dump(mode="json", exclude={"out", "paper", "start_from", "on_trial", "progress"})
            | chosen
        )
        return replace(keras_subject(problem, builder.identity(), scoring), experiment=recipe)

    def make_strategy(self) -> BaseStrategy:
        if self.imports and self.imports not in sys.path:
            sys.path.insert(0, self.imports)
        if stray := [key for key in self.strategies if key not in strategies.STRATEGIES and ":" not in key]:
            raise unknown("strategy", stray[0], strategies.STRATEGIES)
        name = self._strategy_name()
        settings = merged(self.strategies.get(name, {}), self.strategy)
        return strategies.create(name, **{key: value for key, value in settings.items() if key != "name"})

    def folder(self) -> Path:
        """`out`, or a folder named after experiment, data, target and strategy, each said once."""
        data, strategy = Path(self.data).stem, self._strategy_name().replace(":", "-")
        parts = [
            self.name,
            "" if self.name.startswith(data) else data,
            re.sub(r"\W+", "-", self.target or "").strip("-")[:40],
            "" if self.name == f"{data}-{strategy}" else strategy,
            self.variant,
        ]
        return self.out or Path("runs", "_".join(filter(None, parts)))

    def _training_steps(self, data: Dataset) -> int:
        rows = count_rows(data.train)
        if self.folds:
            rows = (rows + count_rows(data.validation)) * (self.folds - 1) // self.folds
        return self.epochs * math.ceil(rows / self.batch_size)

    def _strategy_name(self) -> str:
        objectives = len(self.objective) if isinstance(self.objective, list) else 1
        return str(self.strategy.get("name") or default_strategy(objectives, trees=self.model == "tree"))
