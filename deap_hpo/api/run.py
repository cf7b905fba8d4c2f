"""A finished or running search, to read."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deap_hpo.errors import InputError
from deap_hpo.history import Generation, History
from deap_hpo.objectives import Objective
from deap_hpo.report.page import write_report
from deap_hpo.report.plots import named_plot
from deap_hpo.report.retrained import Retrained, retrained
from deap_hpo.report.summary import summary
from deap_hpo.report.table import trial_rows
from deap_hpo.space.space import Space
from deap_hpo.storage.folder import CHECKPOINT, REPORT, read_history
from deap_hpo.storage.weights import Weights
from deap_hpo.trials import Trial

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects


def load(folder: str | PathLike[str]) -> Run:
    """Read a stored run, even a live one. This imports neither Keras nor the code that was tuned."""
    path = Path(folder).expanduser()
    path = path.parent if path.name == CHECKPOINT else path
    return Run(read_history(path), path)


class Run:
    def __init__(self, history: History, folder: Path | None = None) -> None:
        self.history = history
        self.folder = folder
        self.trials: list[Trial] = history.in_order()
        self.generations: list[Generation] = history.generations
        self.settings: dict[str, Any] = history.facts.settings
        self.stop_reason: str | None = history.facts.stop_reason

    @property
    def best(self) -> Trial | None:
        """The trial with the best fitness; None if no trial has a score."""
        return self.history.best

    @property
    def pareto(self) -> list[Trial]:
        """The trials that no other beats in every objective."""
        return self.history.pareto()

    @property
    def test_metrics(self) -> dict[str, float]:
        """The winner's metrics on the test set, where there is one."""
        return self.history.test_metrics

    @property
    def retrained(self) -> list[Retrained]:
        """The scores of the best few trials on fresh seeds, after a search with `retrain=`."""
        return retrained(self.history)

    @property
    def space(self) -> Space:
        return Space.from_description(self.history.facts.space)

    @property
    def objectives(self) -> list[Objective]:
        return self.history.objectives

    def best_model(self, trial: Trial | None = None, **load_options: Any) -> Any:
        """Load the winner, or another kept trial. Options such as `custom_objects` go to Keras."""
        path = self._model_path(trial or self.best)
        from deap_hpo.training.loading import load_model

        return load_model(path, **load_options)

    def to_dataframe(self) -> pd.DataFrame:
        """One row a trial, with a column for each parameter and metric."""
        import pandas as pd

        return pd.DataFrame(trial_rows(self.trials))

    def summary(self) -> str:
        """The winner, its scores, and whether to believe them."""
        return summary(self.history, self.folder)

    def plot(self, name: str = "progress") -> plotly.graph_objects.Figure:
        """Return one of the report's plots, such as "curves", "parameters" or "importances"."""
        return named_plot(name, self.history, self.folder).to_plotly()

    def report(self, path: str | PathLike[str] | None = None) -> Path:
        """Write the HTML report, by default into the run's folder, and return its path."""
        file = Path(path) if path else self.folder and self.folder / REPORT
        if file is None or file.suffix not in (".html", ".htm") or not file.parent.is_dir():
            raise InputError(f"A report needs the path of an .html file in a folder that exists, not {file}.")
        write_report(self.history, self.folder, file)
        return file

    def __repr__(self) -> str:
        return f"Run({len(self.trials)} trials, best={self.best}, folder={self.folder})"

    def _model_path(self, trial: Trial | None) -> Path:
        if self.folder is None or trial is None:
            raise InputError("This run has no model.")
        weights = Weights(self.folder)
        path = weights.best_model if trial == self.best else weights.model_path(trial)
        if not path.exists():
            raise InputError(f"There is no {path}: a run keeps the models of its best few trials only.")
        return path
