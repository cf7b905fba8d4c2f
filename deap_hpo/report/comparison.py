"""Strategies side by side: a table and a verdict, in text or on a page."""

import statistics
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from deap_hpo.errors import RunError, unknown
from deap_hpo.history import History
from deap_hpo.report.document import write_document
from deap_hpo.report.intervals import Sample
from deap_hpo.report.plots import contest
from deap_hpo.report.plots.style import Plot
from deap_hpo.report.wording import duration, listed, number, printable
from deap_hpo.search.budget import Budget
from deap_hpo.trials import Trial

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects

PAGE = "compare.html"


@dataclass(frozen=True)
class Standing:
    """How one strategy did: the winner of each of its runs, the best first."""

    name: str
    winners: list[Trial]

    @property
    def scores(self) -> Sample:
        return Sample([trial.score for trial in self.winners if trial.score is not None])

    @property
    def fitness(self) -> Sample:
        return Sample([trial.fitness[0] for trial in self.winners])


class Comparison:
    """Print it for the table. Whatever a run did beyond the budget, in an earlier sitting, is left out."""

    def __init__(self, histories: Mapping[str, list[History]], budget: Budget) -> None:
        self._budget = budget
        self._runs = {name: list(map(self._within_budget, runs)) for name, runs in histories.items()}
        if not (scored := [run for runs in self._runs.values() for run in runs if run.best]):
            raise RunError("The budget ended before any trial had a score. Compare with a larger one.")
        self._objective = scored[0].objectives[0]
        standings = (
            Standing(name, sorted((run.best for run in runs if run.best), key=lambda trial: trial.fitness))
            for name, runs in self._runs.items()
        )
        self.standings = sorted(standings, key=lambda each: (not each.winners, each.fitness.mean or 0))

    @property
    def terms(self) -> str:
        trials, seconds = self._budget.trials, self._budget.seconds
        limits = [f"{trials:,} trials" if trials else "", duration(seconds) if seconds else ""]
        budget = " or ".join(filter(None, limits))
        better = "higher" if self._objective.direction == "max" else "lower"
        return f"The best {printable(self._objective.name)} of each run after {budget}; {better} is better."

    @property
    def verdict(self) -> str:
        leader, *others = self.standings
        if len(leader.winners) < 2:
            return "One seed says nothing about the noise. Use several."
        if close := [each.name for each in others if not leader.fitness.clearly_below(each.fitness)]:
            return f"{leader.name} has the best mean, but its lead over {listed(close)} is within noise."
        return f"{leader.name} is clearly ahead." if others else "There is no other strategy to compare with."

    def to_dataframe(self) -> pd.DataFrame:
        """One row a strategy, the best first. `margin` is half of the mean's 95% interval."""
        import pandas as pd

        return pd.DataFrame(map(self._row, self.standings))

    def plot(self, name: str = "progress") -> plotly.graph_objects.Figure:
        """Return the "progress" or the "spread" plot."""
        if name not in (plots := self._plots()):
            raise unknown("plot", name, plots)
        return plots[name].to_plotly()

    def write_page(self, path: Path) -> None:
        names = " against ".join(self._runs) if len(self._runs) == 2 else listed(list(self._runs))
        values = {"comparison": self, "cells": self._cells(), "plots": self._plots()}
        write_document(path, "comparison.html", title=names, **values)

    def __repr__(self) -> str:
        cells = self._cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in cells)
        return "\n".join([self.terms, "", *lines, "", self.verdict])

    def _within_budget(self, history: History) -> History:
        trials, seconds = self._budget.trials or np.inf, self._budget.seconds or np.inf
        kept = {n: t for n, t in history.trials.items() if n < trials and t.finished_at <= seconds}
        return History(history.facts, kept)

    def _row(self, standing: Standing) -> dict[str, Any]:
        scores, runs = standing.scores, self._runs[standing.name]
        return {
            "strategy": standing.name,
            "seeds": len(scores.values),
            "mean": scores.mean,
            "margin": scores.margin,
            "best": scores.values[0] if scores.values else None,
            "median": statistics.median(scores.values) if scores.values else None,
            "worst": scores.values[-1] if scores.values else None,
            "trials": statistics.fmean(len(run.trials) for run in runs),
            "seconds": statistics.fmean(
                max((trial.finished_at for trial in run.trials.values()), default=0) for run in runs
            ),
        }

    def _cells(self) -> list[list[str]]:
        cells = [["strategy", "seeds", "mean (95%)", "best", "median", "worst", "trials", "time"]]
        for standing in self.standings:
            row = self._row(standing)
            figures = ["-" if row[key] is None else number(row[key]) for key in cells[0][3:7]]
            start = [printable(standing.name), str(row["seeds"]), str(standing.scores)]
            cells.append([*start, *figures, duration(row["seconds"])])
        return cells

    def _plots(self) -> dict[str, Plot]:
        scores = {standing.name: standing.scores for standing in self.standings}
        return {
            "progress": contest.progress(self._runs, self._objective, self._budget),
            "spread": contest.finals(scores, self._objective),
        }
