"""The models and paused trainings of a run. Only those that may still be needed stay on disk."""

import heapq
from contextlib import suppress
from pathlib import Path

from deap_hpo.history import FINALISTS, History, best_of
from deap_hpo.storage.files import write_atomically, writing
from deap_hpo.trials import Trial

BEST_MODEL = "best.keras"
KEPT_PAUSED = 20  # the best so many, and the latest; any other would be trained from the start again


class Weights:
    """A file's name holds its epoch count, so the old one serves until the new result is recorded."""

    def __init__(self, run_folder: Path) -> None:
        self.folder = run_folder / "weights"
        self.best_model = run_folder / BEST_MODEL

    def model_path(self, trial: Trial) -> Path:
        return self.folder / f"trial-{trial.number}-epochs-{len(trial.curve)}.keras"

    def state_path(self, trial: Trial) -> Path:
        return self.model_path(trial).with_suffix(".state")

    def save(self, trial: Trial, state: bytes | None, model: bytes | None) -> None:
        for path, content in ((self.state_path(trial), state), (self.model_path(trial), model)):
            if content is not None:
                with writing(self.folder):
                    self.folder.mkdir(exist_ok=True)
                write_atomically(path, content)

    def publish_best(self, history: History) -> None:
        if history.best and self.model_path(history.best).exists():
            write_atomically(self.best_model, self.model_path(history.best).read_bytes())

    def prune(self, history: History) -> None:
        """Keep the top few models, the Pareto front, and what belongs to a trial that is likely to go on."""
        if not self.folder.exists():
            return
        trials = history.scored()
        paused = _likely_to_go_on(trials, finished=history.facts.stop_reason is not None)
        top = best_of(FINALISTS, (trial for trial in trials if trial.status == "complete"))
        front = history.pareto() if history.best and len(history.best.fitness) > 1 else []
        needed = {*map(self.model_path, paused + top + front), *map(self.state_path, paused)}
        for path in set(self.folder.glob("*trial-*-epochs-*")) - needed:
            with suppress(FileNotFoundError):
                path.unlink()


def _likely_to_go_on(trials: list[Trial], finished: bool) -> list[Trial]:
    stopped = [trial for trial in trials if trial.status == "stopped"]
    cut_short = [trial for trial in stopped if trial.cut_short]
    if finished:
        return cut_short + [trial for trial in best_of(FINALISTS, trials) if trial.status == "stopped"]
    latest = heapq.nlargest(KEPT_PAUSED, stopped, key=lambda trial: trial.finished_at)
    return cut_short + best_of(KEPT_PAUSED, stopped) + latest
