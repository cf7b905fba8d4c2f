"""How the search went: its progress, its generations, and their diversity."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from deap_hpo.history import Generation, History, rank
from deap_hpo.report.columns import columns
from deap_hpo.report.plots import style
from deap_hpo.report.plots.style import AMBER, FAINT, TEAL, Plot, about, line, thinned
from deap_hpo.trials import Trial

MOST_GENERATIONS, MOST_MEMBERS = 300, 40  # that are measured for diversity


def progress(history: History) -> Plot | None:
    if (best := history.best) is None:
        return None
    scored, last = history.scored_in_order(), max(history.trials)
    shown, records = thinned(scored), thinned(record_holders(scored))
    numbers, scores = [trial.number for trial in records], [trial.score for trial in records]
    traces = [
        style.dots("trial", (t.number for t in shown), (t.score for t in shown), map(about, shown)),
        line("best so far", [*numbers, last], [*scores, best.score], TEAL, shape="hv")
        | {"hoverinfo": "skip"},
        style.winner_dot(best.number, best.score, about(best)),
    ]
    return Plot(
        "Progress",
        f"Every trial's score, and the best so far.{style.thinning_note(len(shown), len(scored))}",
        style.figure(
            traces,
            xaxis=style.counting_axis("trial", last),
            yaxis=style.score_axis(history.objectives[0], (trial.score for trial in scored)),
        ),
    )


def generations(history: History) -> Plot | None:
    if history.best is None or len(history.generations) < 2:
        return None
    shown = thinned(history.generations)
    populations = [sorted(_members(history, generation), key=rank) for generation in shown]
    records = record_holders(history.scored_in_order())
    so_far = [[t.score for t in records if (t.generation or 0) <= each.number] or [None] for each in shown]
    series = {
        "best so far": ([scores[-1] for scores in so_far], TEAL, "solid"),
        "population best": ([each[0].score if each else None for each in populations], AMBER, "dot"),
        "median": ([each[len(each) // 2].score if each else None for each in populations], FAINT, "solid"),
    }
    numbers = [generation.number for generation in shown]
    mode = {"mode": "lines+markers" if len(shown) < 30 else "lines"}
    return Plot(
        "Generations",
        "The best so far, against each population's best and median.",
        style.figure(
            (line(name, numbers, y, colour, dash=dash) | mode for name, (y, colour, dash) in series.items()),
            xaxis=style.counting_axis("generation", numbers[-1]),
            yaxis=style.score_axis(history.objectives[0], (y for each in series.values() for y in each[0])),
        ),
    )


def diversity(history: History) -> Plot | None:
    """By generation or, for a run without several, by stretches of trials."""
    numbers = sorted(history.trials)
    size = max(len(numbers) // 40, 5)
    stretches = [Generation(end, numbers[end - size : end]) for end in range(size, len(numbers) + 1, size)]
    evolved = len(history.generations) > 1
    groups = thinned(history.generations if evolved else stretches, MOST_GENERATIONS)
    varying = columns(history.facts.space, history.in_order())
    if not groups or not varying:
        return None
    table = np.column_stack([column.scaled for column in varying])
    is_category = np.array([column.categories is not None for column in varying])
    rows = {number: row for row, number in enumerate(numbers)}
    members = ([rows[n] for n in thinned(group.members, MOST_MEMBERS) if n in rows] for group in groups)
    x, mode = [group.number for group in groups], {"mode": "lines+markers" if len(groups) < 30 else "lines"}
    traces = [
        line("distance", x, (_mean_distance(table[each], is_category) for each in members), TEAL) | mode
    ]
    if evolved:
        traces.append(line("distinct members", x, (group.diversity for group in groups), FAINT) | mode)
    among = "members of a population" if evolved else f"of {size} trials in a row"
    return Plot(
        "Diversity",
        f"How far apart two {among} are, as a share of each parameter's range. Near zero is converged.",
        style.figure(
            traces,
            xaxis=style.counting_axis("generation" if evolved else "trial", x[-1]),
            yaxis=style.axis(tickformat=".0%", rangemode="tozero"),
        ),
    )


def record_holders(scored: Sequence[Trial]) -> list[Trial]:
    """Return the trials that were better than all before them."""
    records = accumulate(map(rank, scored), min)
    return [trial for trial, record in zip(scored, records, strict=True) if rank(trial) == record]


def _members(history: History, generation: Generation) -> list[Trial]:
    return [history.trials[number] for number in generation.members if number in history.trials]


def _mean_distance(rows: np.ndarray, is_category: np.ndarray) -> float | None:
    """Gower's distance, over all pairs of rows and the parameters active in both."""
    one, other = np.triu_indices(len(rows), 1)
    gaps = np.abs(rows[one] - rows[other])
    gaps = np.where(is_category, np.ceil(gaps), gaps)
    return None if np.isnan(gaps).all() else float(np.nanmean(gaps))
