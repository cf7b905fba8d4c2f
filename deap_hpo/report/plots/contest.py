"""Several strategies' runs in one picture: how they progressed, and how they ended."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from deap_hpo.history import History
from deap_hpo.objectives import Objective
from deap_hpo.report.intervals import Sample
from deap_hpo.report.plots import style
from deap_hpo.report.plots.course import record_holders
from deap_hpo.report.plots.results import spread
from deap_hpo.report.plots.style import Json, Plot
from deap_hpo.search.budget import Budget
from deap_hpo.trials import Trial

MOMENTS = 200  # at which the progress plot looks at every run


def progress(runs: Mapping[str, list[History]], objective: Objective, budget: Budget) -> Plot:
    bands = [trace for index, name in enumerate(runs) for trace in _band(name, index, runs[name], budget)]
    return Plot(
        "Progress",
        "The median best so far, in a band from worst to best seed.",
        style.figure(
            bands,
            height=380,
            xaxis=style.counting_axis("seconds" if budget.seconds else "trials", _moments(budget)[-1]),
            yaxis=style.score_axis(objective, (y for trace in bands for y in trace["y"])),
        ),
    )


def finals(scores: Mapping[str, Sample], objective: Objective) -> Plot:
    return Plot(
        "At the end",
        "The best score of every run.",
        style.figure(
            spread(scores.values()),
            height=380,
            xaxis=style.named_axis(list(scores)),
            yaxis=style.axis(objective.name),
        ),
    )


def _moments(budget: Budget) -> list[float]:
    if budget.seconds:
        return np.linspace(0, budget.seconds, MOMENTS).tolist()
    return style.thinned(range(1, (budget.trials or 1) + 1), MOMENTS)


def _band(name: str, index: int, runs: list[History], budget: Budget) -> Iterator[Json]:
    """It begins once every run has a score."""
    moments, colour = _moments(budget), style.PALETTE[index % len(style.PALETTE)]
    if not (table := [_best_so_far(run, moments, budget) for run in runs if run.best]):
        return
    low, middle, high = np.quantile(table, [0, 0.5, 1], axis=0).tolist()
    known = [row for row in zip(moments, low, high, strict=True) if not np.isnan(row[1])]
    x, low, high = ([row[part] for row in known] for part in range(3))
    yield style.line(name, x + x[::-1], low + high[::-1], colour, width=0) | {
        "fill": "toself",
        "fillcolor": colour,
        "opacity": 0.14,
        "hoverinfo": "skip",
        "showlegend": False,
        "legendgroup": str(index),
    }
    yield style.line(name, moments, middle, colour) | {"legendgroup": str(index)}


def _best_so_far(run: History, moments: list[float], budget: Budget) -> list[Any]:
    def spent(trial: Trial) -> float:
        return trial.finished_at if budget.seconds else trial.number + 1

    records = record_holders(sorted(run.scored(), key=spent))
    scores = [np.nan, *(trial.score for trial in records)]
    return [scores[bisect_right(records, moment, key=spent)] for moment in moments]
