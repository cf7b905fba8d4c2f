"""What the trials gave: learning curves, the Pareto front, and the scores on fresh seeds."""

from collections.abc import Iterable

from deap_hpo.history import History, rank
from deap_hpo.report import retrained as fresh_seeds
from deap_hpo.report.intervals import Sample
from deap_hpo.report.plots import style
from deap_hpo.report.plots.style import AMBER, FAINT, INK, TEAL, Json, Plot, about, dots, thinned
from deap_hpo.report.wording import number
from deap_hpo.trials import Trial

MOST_CURVES, MOST_EPOCHS, RUNNERS_UP = 100, 200, 4


def curves(history: History) -> Plot | None:
    trials = sorted((trial for trial in history.scored() if len(trial.curve) > 1), key=rank)
    if not trials:
        return None
    shown = trials[: 1 + RUNNERS_UP] + thinned(trials[1 + RUNNERS_UP :], MOST_CURVES - 1 - RUNNERS_UP)
    winner = [trial for trial in shown if trial is history.best]
    traces = [
        *_curves("others", shown[1 + RUNNERS_UP :], FAINT, width=1, opacity=0.5),
        *_curves("next best", shown[len(winner) : 1 + RUNNERS_UP], TEAL, width=1.5, opacity=0.8),
        *_curves("winner", winner, AMBER, width=2.5, opacity=1),
    ]
    return Plot(
        "Learning curves",
        f"The objective after each epoch.{style.thinning_note(len(shown), len(trials))}",
        style.figure(
            traces,
            xaxis=style.counting_axis("epoch", max(len(trial.curve) for trial in shown)),
            yaxis=style.score_axis(history.objectives[0], (y for trial in shown for y in trial.curve)),
        ),
    )


def pareto(history: History) -> Plot | None:
    """The first objective against each of the others."""
    best, objectives = history.best, history.objectives
    if best is None or len(best.fitness) < 2:
        return None
    scored, whole_front = history.scored_in_order(), history.pareto()
    shown, front = thinned(scored, style.MOST_POINTS // (len(objectives) - 1)), thinned(whole_front, 500)
    traces: list[Json] = []
    layout: Json = {}
    for index, objective in enumerate(objectives[1:], 1):
        # A cost is the score or its negative, so the cost of a cost is the score again.
        x = {trial.number: objective.cost(trial.fitness[index]) for trial in shown + front}
        panel = [
            dots(name, (x[t.number] for t in trials), (t.score for t in trials), map(about, trials), **look)
            for name, trials, look in (("trial", shown, {}), ("front", front, {"color": TEAL, "size": 8}))
        ]
        if len(objectives) == 2:
            panel[1] |= {"mode": "lines+markers", "line": {"color": TEAL, "width": 1, "shape": "vh"}}
        panel.append(style.winner_dot(x[best.number], best.score, about(best)))
        suffix = str(index) if index > 1 else ""
        traces += [trace | {"xaxis": f"x{suffix}", "showlegend": index == 1} for trace in panel]
        layout[f"xaxis{suffix}"] = style.score_axis(objective, x.values())
    return Plot(
        "Pareto front",
        f"No other trial beats these {len(whole_front):,} in every objective."
        + style.thinning_note(len(shown), len(scored)),
        style.figure(
            traces,
            grid={"rows": 1, "columns": len(objectives) - 1},
            yaxis=style.score_axis(objectives[0], (trial.score for trial in scored)),
            **layout,
        ),
    )


def retrained(history: History) -> Plot | None:
    if not (results := fresh_seeds.retrained(history)):
        return None
    names, searched = [f"trial {each.trial.number}" for each in results], [each.trial for each in results]
    places = [place - 0.15 for place in range(len(results))]
    in_search = dots("in the search", places, (t.score for t in searched), map(about, searched), color=AMBER)
    in_search["marker"] |= {"symbol": "diamond", "size": 8}
    return Plot(
        "Fresh seeds",
        "The best trials, trained again. A score in the search is partly luck.",
        style.figure(
            [in_search, *spread(each.scores for each in results)],
            xaxis=style.named_axis(names),
            yaxis=style.axis(history.objectives[0].name),
        ),
    )


def spread(samples: Iterable[Sample]) -> list[Json]:
    """Each sample's values at 0, 1, 2 and so on, and beside them its mean and interval."""
    placed = [(place, sample) for place, sample in enumerate(samples) if sample.values]
    x, y = [place for place, each in placed for _ in each.values], [v for _, s in placed for v in s.values]
    means = dots(
        "mean, 95% interval",
        (place + 0.15 for place, _ in placed),
        (sample.mean for _, sample in placed),
        (str(sample) for _, sample in placed),
        color=INK,
        size=8,
        opacity=1,
    )
    margins = {"array": [sample.margin or 0 for _, sample in placed], "color": INK, "thickness": 1.5}
    return [dots("one seed", x, y, map(number, y), color=TEAL, opacity=0.5), means | {"error_y": margins}]


def _curves(name: str, trials: list[Trial], colour: str, width: float, opacity: float) -> Iterable[Json]:
    for trial in trials:
        epochs, scores = zip(*thinned(list(enumerate(trial.curve, 1)), MOST_EPOCHS), strict=True)
        yield style.line(name, epochs, scores, colour, width=width) | {
            "opacity": opacity,
            "legendgroup": name,
            "showlegend": trial is trials[0],
            "hovertext": about(trial),
            "hoverinfo": "y+text",
        }
