"""The look that all plots share. A figure is Plotly's JSON as plain dicts, which costs no import."""

import html
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from deap_hpo.objectives import Objective
from deap_hpo.report.wording import number, shortened
from deap_hpo.trials import Trial

if TYPE_CHECKING:
    import plotly.graph_objects

Json = dict[str, Any]

INK, MUTED, GRID, FAINT = "#1f2933", "#66727f", "#edf0f2", "#a9b8c4"
TEAL, AMBER = "#0f766e", "#d97706"
PALETTE = (TEAL, AMBER, "#4f6bd0", "#b4467a", "#6b7f2a", "#7c5cc4", "#2b9bc7", "#8a5a3c")
MOST_POINTS = 1500  # in one plot; a browser slows down beyond some thousands
_LOG_FROM_RATIO = 50


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    figure: Json

    def to_plotly(self) -> plotly.graph_objects.Figure:
        from plotly.graph_objects import Figure

        return Figure(self.figure).update_layout(template="none")


def figure(traces: Iterable[Json], height: int = 320, **layout: Any) -> Json:
    shared = {
        "height": height,
        "margin": {"l": 56, "r": 16, "t": 28, "b": 44},
        "font": {"family": "Inter, system-ui, sans-serif", "size": 12, "color": MUTED},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "bordercolor": FAINT, "font": {"color": INK}, "align": "left"},
    }
    return {"data": list(traces), "layout": shared | layout}


def axis(title: str = "", **more: Any) -> Json:
    return {
        "title": {"text": label(title), "standoff": 8, "font": {"size": 12}},
        "type": "linear",
        "gridcolor": GRID,
        "zeroline": False,
        "automargin": True,
        "exponentformat": "e",
        **more,
    }


def log_axis(title: str, low: float, high: float, **more: Any) -> Json:
    """With a handful of round ticks; Plotly's own run into each other in a small panel."""
    powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
    for leads in (range(1, 10), (1, 2, 5), (1, 3), (1,)):
        rounds = (float(f"{lead}e{power}") for power in powers for lead in leads)
        if len(ticks := [tick for tick in rounds if low / 1.2 <= tick <= high * 1.2]) <= 6:
            break
    ticks = ticks[:: math.ceil(len(ticks) / 6) or 1]
    marks: Json = {"tickvals": ticks, "ticktext": list(map(number, ticks))} if len(ticks) > 1 else {}
    return axis(title, type="log", **marks, **more)


def counting_axis(title: str, highest: float) -> Json:
    return axis(title, showgrid=False, tickformat=",d", **({"dtick": 1} if highest < 8 else {}))


def score_axis(objective: Objective, scores: Iterable[Any]) -> Json:
    """On a log scale where a few poor scores would squash all the good ones."""
    finite = [score for score in scores if score is not None and math.isfinite(score)]
    wide = bool(finite) and 0 < _LOG_FROM_RATIO * min(finite) < max(finite)
    if wide and objective.direction == "min":
        return log_axis(objective.name, min(finite), max(finite))
    return axis(objective.name)


def named_axis(names: Sequence[str], longest: int = 24, **more: Any) -> Json:
    """Names at 0, 1, 2 and so on. Plotly's own categories would take some for numbers or dates."""
    ticks = thinned(list(enumerate(names)), 16)
    settings: Json = {"range": [-0.6, len(names) - 0.4], **more}
    return axis(
        tickvals=[place for place, _ in ticks],
        ticktext=[label(name, longest) for _, name in ticks],
        showgrid=False,
        **settings,
    )


def line(name: str, x: Iterable[Any], y: Iterable[Any], colour: str, **style: Any) -> Json:
    return {
        "type": "scatter",
        "mode": "lines",
        "name": label(name),
        "x": list(x),
        "y": [value if value is not None and math.isfinite(value) else None for value in y],
        "line": {"color": colour, "width": 2, **style},
    }


def dots(name: str, x: Iterable[Any], y: Iterable[Any], texts: Iterable[str], **marker: Any) -> Json:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": label(name),
        "x": list(x),
        "y": list(y),
        "hovertext": list(texts),
        "hoverinfo": "text",
        "marker": {"color": FAINT, "size": 6, "opacity": 0.75, **marker},
    }


def winner_dot(x: Any, y: Any, text: str) -> Json:
    ring = {"color": "white", "width": 1.5}
    return dots("winner", [x], [y], [text], color=AMBER, size=11, opacity=1, line=ring)


def label(text: str, length: int = 48) -> str:
    """Plotly reads tags in any text, and TeX between dollars; users' text must stay text."""
    return html.escape(shortened(text, length), quote=False).replace("$", "&#36;")


def about(trial: Trial, names: Iterable[str] | None = None) -> str:
    """A trial's hover text, with the named parameters or else its first dozen."""
    shown = list(trial.config)[:12] if names is None else names
    lines = (f"{label(name)} = {label(number(trial.config[name]))}" for name in shown)
    return "<br>".join([f"<b>trial {trial.number}: {number(trial.score)}</b>", *lines])


def thinned[Item](items: Sequence[Item], most: int = MOST_POINTS) -> list[Item]:
    """Return at most so many items, evenly spread, with the first and the last."""
    if len(items) <= most:
        return list(items)
    return [items[round(place * (len(items) - 1) / (most - 1))] for place in range(most)]


def thinning_note(shown: int, total: int) -> str:
    return f" An even sample of {shown:,} of the {total:,} trials is drawn." if shown < total else ""
