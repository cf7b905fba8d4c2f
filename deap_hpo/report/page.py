"""A run's report.html: the answer first, then the evidence for it, then every trial."""

import logging
import math
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from deap_hpo.history import History, rank
from deap_hpo.report.causes import causes
from deap_hpo.report.document import write_document
from deap_hpo.report.hints import hints
from deap_hpo.report.plots import plot_makers
from deap_hpo.report.plots.style import Plot
from deap_hpo.report.ranges import place_in_range, range_of
from deap_hpo.report.retrained import retrained, verdict
from deap_hpo.report.wording import shortened
from deap_hpo.storage.folder import REPORT
from deap_hpo.trials import last_line

MOST_CAUSES, MOST_ROWS, LONGEST_CELL, LONGEST_TRACEBACK = 20, 50_000, 500, 20_000
_log = logging.getLogger("deap_hpo")


def write_report(history: History, folder: Path | None, path: Path) -> None:
    """`folder` is where the winner's model is, if there is one."""
    experiment, best = history.facts.experiment or {}, history.best
    made = {name: _attempt(name, maker) for name, maker in plot_makers(history, folder).items()}
    write_document(
        path,
        "report.html",
        title=folder.resolve().name if folder else "Search",
        data=Path(experiment.get("data", "")).name,
        strategy=history.facts.settings.get("strategy", {}).get("name", ""),
        history=history,
        best=best,
        best_epoch=best and history.objectives[0].best_epoch(best.curve),
        configuration=list(_configuration(history)),
        retrained=retrained(history),
        verdict=verdict(history),
        hints=hints(history),
        plots={name: plot for name, plot in made.items() if plot},
        failures=_failures(history),
        rejections=causes(history.rejections.values())[:MOST_CAUSES],
        table=_table(history),
        settings=list(_flattened(history.facts.settings | {"budget": history.facts.budget})),
    )


def write_closing_report(history: History, folder: Path) -> None:
    """The run is stored by now, and no fault of its report may make it look failed."""
    try:
        write_report(history, folder, folder / REPORT)
    except Exception as error:
        _log.warning("The run is saved, but its report could not be written: %r", error)


def _attempt(name: str, maker: Callable[[], Plot | None]) -> Plot | None:
    try:
        return maker()
    except Exception as error:  # say a damaged best.keras: the rest is still worth reading
        _log.warning("The report leaves out its %s plot: %r", name, error)
        return None


def _configuration(history: History) -> Iterator[dict[str, Any]]:
    for name, value in history.best.config.items() if history.best else ():
        declared = history.facts.space.get(name)
        place = place_in_range(declared, value) if declared else None
        yield {"name": name, "value": value, "place": place, "range": declared and range_of(declared)}


def _failures(history: History) -> list[dict[str, Any]]:
    failed = [trial for trial in history.in_order() if trial.error]
    return [
        {
            "cause": cause.line,
            "trials": [failed[place].number for place in cause.places],
            "traceback": (failed[cause.places[0]].error or "")[-LONGEST_TRACEBACK:],
        }
        for cause in causes(trial.error or "" for trial in failed)[:MOST_CAUSES]
    ]


def _table(history: History) -> dict[str, Any]:
    """Rows, the best first. Headings go by position, as a parameter may have any name."""
    trials, objectives = sorted(history.trials.values(), key=rank)[:MOST_ROWS], history.objectives
    names = list(dict.fromkeys([*history.facts.space, *(name for trial in trials for name in trial.config)]))
    lead = objectives[0].name if objectives else "score"
    metrics = dict.fromkeys(name for trial in trials for name in trial.metrics if name != lead)
    has_curves = any(len(trial.curve) > 1 for trial in trials)
    has_fitness = history.facts.settings.get("fitness")
    fields: list[tuple[str, list[Any]]] = [
        ("trial", [trial.number for trial in trials]),
        (lead, [trial.score for trial in trials]),
        ("fitness", [trial.fitness[0] if has_fitness and trial.fitness else None for trial in trials]),
        *((name, [trial.config.get(name, "") for trial in trials]) for name in names),
        ("status", [trial.status for trial in trials]),
        ("generation", [trial.generation for trial in trials]),
        ("epochs", [len(trial.curve) if has_curves else None for trial in trials]),
        ("seconds", [trial.seconds for trial in trials]),
        *((name, [trial.metrics.get(name) for trial in trials]) for name in metrics),
        ("error", [trial.error and last_line(trial.error) for trial in trials]),
    ]
    used = [(name, values) for name, values in fields if any(value not in (None, "") for value in values)]
    parameters = set(names)
    cells = ([_cell(value, name in parameters) for value in values] for name, values in used)
    return {"headings": [name for name, _ in used], "rows": list(zip(*cells, strict=True))}


def _cell(value: Any, is_parameter: bool) -> float | str | None:
    if value == "" or (value is None and not is_parameter):  # None may well be a parameter's value
        return None
    if isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value):
        return value
    return shortened(str(value), LONGEST_CELL)


def _flattened(settings: Mapping[str, Any], path: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{path}{key}.")
        elif value not in (None, []):
            yield f"{path}{key}", shortened(str(value), LONGEST_CELL)
