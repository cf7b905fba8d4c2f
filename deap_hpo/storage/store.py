"""A run's history in memory. Every change to it passes through here."""

from dataclasses import replace
from typing import Any

from deap_hpo.history import Arrays, Facts, Generation, History
from deap_hpo.trials import Logs, Trial


class Store:
    def __init__(self, history: History | None = None) -> None:
        self.history = history or History()

    def add_trial(self, trial: Trial, state: bytes | None = None, model: bytes | None = None) -> None:
        self.history.add_trial(trial)

    def add_generation(self, generation: Generation, state: Arrays, space: dict[str, Any]) -> None:
        self.history.generations.append(generation)
        self.history.state = state
        self.history.facts = replace(self.history.facts, state_space=space)

    def add_rejection(self, genome_hash: int, cause: str) -> None:
        self.history.rejections[genome_hash] = cause

    def note(self, **facts: Any) -> None:
        self.history.facts = replace(self.history.facts, **facts)

    def forget_trials(self) -> None:
        """Go back to a run that has not begun."""
        facts = self.history.facts
        self.history = History(Facts(settings=facts.settings, experiment=facts.experiment))

    def resume_point(self, trial: Trial) -> tuple[Logs, bytes | None]:
        """Return the logs and the saved variables from which a stopped trial goes on."""
        return trial.logs, None

    def model(self, trial: Trial) -> bytes | None:
        return None
