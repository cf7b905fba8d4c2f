"""A run's plots, by name. Each maker returns None for a run that has nothing to show in it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from deap_hpo.errors import InputError, unknown
from deap_hpo.history import History
from deap_hpo.report.plots import course, drawing, parameters, results
from deap_hpo.report.plots.style import Plot
from deap_hpo.storage.weights import Weights


def plot_makers(history: History, folder: Path | None) -> dict[str, Callable[[], Plot | None]]:
    """In the order of the page."""
    of_history = {
        "retrained": results.retrained,
        "pareto": results.pareto,
        "progress": course.progress,
        "generations": course.generations,
        "curves": results.curves,
        "diversity": course.diversity,
        "importances": parameters.importances,
        "parameters": parameters.parameters,
    }
    return {
        "winner": lambda: drawing.winner(Weights(folder).best_model) if folder else None,
        **{name: partial(maker, history) for name, maker in of_history.items()},
    }


def named_plot(name: str, history: History, folder: Path | None) -> Plot:
    makers = plot_makers(history, folder)
    if name not in makers:
        raise unknown("plot", name, makers)
    if (plot := makers[name]()) is None:
        others = ", ".join(other for other, maker in makers.items() if maker()) or "none yet"
        raise InputError(f"This run has nothing to show in a {name!r} plot. Its plots are: {others}.")
    return plot
