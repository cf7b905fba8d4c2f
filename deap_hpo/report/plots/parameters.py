"""How the score depends on each parameter."""

import math
from collections.abc import Sequence

from deap_hpo.history import History
from deap_hpo.report import importance
from deap_hpo.report.columns import Column, columns
from deap_hpo.report.plots import style
from deap_hpo.report.plots.style import TEAL, Json, Plot, about, thinned
from deap_hpo.trials import Trial

MOST_PANELS, MOST_BARS, PANELS_A_ROW = 24, 15, 3
MOST_POINTS = 6000  # in all panels together
PANEL_HEIGHT, GAP = 170, 70


def importances(history: History) -> Plot | None:
    if (found := importance.importances(history.facts.space, history.scored_in_order())) is None:
        return None
    names = list(found.shares)[:MOST_BARS]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [found.shares[name] for name in names],
        "y": list(range(len(names))),
        "text": [f"{found.shares[name]:.0%}" for name in names],
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "skip",
        "marker": {"color": TEAL},
        "width": 0.55,
    }
    return Plot(
        "Importance",
        f"Each parameter's share of a fit that explains {found.explained:.0%} of how these trials rank. "
        + ("Interactions are left out." if found.beyond_chance else "Chance alone could explain as much."),
        style.figure(
            [bars],
            height=min(24 + 40 * len(names), 320),
            xaxis=style.axis(visible=False, range=[0, 1.15 * found.shares[names[0]]]),
            yaxis=style.named_axis(names, range=[len(names) - 0.4, -0.6], ticklabelstandoff=8),
            margin={"l": 56, "r": 16, "t": 12, "b": 12},
        ),
    )


def parameters(history: History) -> Plot | None:
    if (best := history.best) is None:
        return None
    space, scored = history.facts.space, history.scored_in_order()
    most = min(MOST_POINTS // min(len(space) or 1, MOST_PANELS), style.MOST_POINTS)
    sample = thinned(scored, most)
    trials = [*(trial for trial in sample if trial is not best), best]
    if not (varying := columns(space, trials)):
        return None
    caption = "Darker trials came later. A parameter is drawn only where it was active."
    if len(varying) > MOST_PANELS:
        shares = found.shares if (found := importance.importances(space, scored)) else {}
        caption += (
            f" These are the {MOST_PANELS} {'most important' if shares else 'first'} of {len(varying)}."
        )
        varying = sorted(varying, key=lambda column: -shares.get(column.name, 0))[:MOST_PANELS]
    scores = style.score_axis(history.objectives[0], (trial.score for trial in trials))
    return Plot(
        "Score against each parameter",
        caption + style.thinning_note(len(sample), len(scored)),
        _grid(varying, trials, scores),
    )


def _grid(varying: Sequence[Column], trials: Sequence[Trial], scores: Json) -> Json:
    across = min(PANELS_A_ROW, len(varying))
    down = math.ceil(len(varying) / across)
    traces, layout = [], {}
    for index, column in enumerate(varying):
        suffix = str(index + 1) if index else ""
        traces += [trace | {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"} for trace in _panel(column, trials)]
        layout[f"xaxis{suffix}"] = _parameter_axis(column)
        layout[f"yaxis{suffix}"] = (
            scores | ({"matches": "y"} if index else {}) | ({"title": {"text": ""}} if index % across else {})
        )
    gaps = {"xgap": 0.16, "ygap": GAP / (PANEL_HEIGHT + GAP)}
    grid = {"rows": down, "columns": across, "pattern": "independent", **gaps}
    return style.figure(traces, down * (PANEL_HEIGHT + GAP), grid=grid, showlegend=False, **layout)


def _panel(column: Column, trials: Sequence[Trial]) -> list[Json]:
    """The last of the trials is the winner."""
    rows = column.active.nonzero()[0].tolist()
    active, x = [trials[row] for row in rows], column.values[rows].tolist()
    if column.categories:  # spread out sideways, the same way each time
        x = [round(at + 0.4 * (t.number * 0.618 % 1 - 0.5), 3) for at, t in zip(x, active, strict=True)]
    texts = [about(trial, [column.name]) for trial in active]
    shades = {"color": [trial.number for trial in active], "colorscale": [[0, "#c3d0d9"], [1, TEAL]]}
    cloud = style.dots("trial", x, (trial.score for trial in active), texts, **shades)
    return [cloud, style.winner_dot(x[-1], active[-1].score, texts[-1])] if column.active[-1] else [cloud]


def _parameter_axis(column: Column) -> Json:
    if column.categories:
        return style.named_axis(column.categories, longest=12, title=column.name)
    values = column.values[column.active]
    if column.log:
        return style.log_axis(column.name, values.min(), values.max(), showgrid=False)
    few_whole = (values % 1 == 0).all() and values.max() - values.min() < 8
    title = f"{column.name} (length of its text)" if column.is_length else column.name
    return style.axis(title, showgrid=False, **({"dtick": 1} if few_whole else {}))
