"""What to try next, as far as the run itself shows it."""

from collections.abc import Iterator

from deap_hpo.history import History
from deap_hpo.report.ranges import place_in_range, range_of
from deap_hpo.report.wording import number, printable
from deap_hpo.search.planner import EXHAUSTED
from deap_hpo.trials import Trial

ENOUGH_TRIALS = 10  # with fewer, where the winner lies is chance
EDGE = 0.03  # of a range
LAST_STRETCH = 0.1  # of the trials
MANY_FAILED, MANY_UNBUILDABLE, MANY_TIED = 0.2, 0.5, 0.2


def hints(history: History) -> list[str]:
    if (best := history.best) is None:
        return []
    searched = len(history.trials) >= ENOUGH_TRIALS
    return [*_bounds(history, best), *_epochs(history, best), *_search(history, best)] if searched else []


def _bounds(history: History, best: Trial) -> Iterator[str]:
    for name, value in best.config.items():
        declared = history.facts.space.get(name)
        if not declared or (place := place_in_range(declared, value)) is None or EDGE < place < 1 - EDGE:
            continue
        low, high = range_of(declared) or (value, value)
        side, bound = ("upper", high) if place > 0.5 else ("lower", low)
        start = f"The best {printable(name)}, {number(value)}, is"
        if not low <= value <= high:
            yield f"{start} beyond its {side} bound of {number(bound)}. Move the range there."
        elif side == "upper" or not _is_floor(bound):
            where = f"at its {side} bound" if value == bound else f"near its {side} bound of {number(bound)}"
            yield f"{start} {where}. A wider range may do better."


def _is_floor(bound: float) -> bool:
    """No dropout is below 0, and no count of layers below 1."""
    return bound == 0 or (bound == 1 and isinstance(bound, int))


def _epochs(history: History, best: Trial) -> Iterator[str]:
    objective, last = history.objectives[0], len(best.curve) - 1
    perfect = 1 if objective.direction == "max" else 0  # an accuracy, an error
    if last > 0 and objective.best_epoch(best.curve) == last and best.curve[last] != perfect:
        yield f"The winner was still improving at its last epoch, {len(best.curve)}. More epochs may help."


def _search(history: History, best: Trial) -> Iterator[str]:
    count, scored = len(history.trials), history.scored()
    tied = sum(trial.fitness == best.fitness for trial in scored)
    if tied >= max(MANY_TIED * count, 3):
        yield f"{tied:,} trials share the best score, so the objective cannot tell them apart."
    elif best.number >= (1 - LAST_STRETCH) * count and history.facts.stop_reason != EXHAUSTED:
        yield "The winner is among the last tenth of the trials. A larger budget may still pay."
    if (failed := 1 - len(scored) / count) >= MANY_FAILED:
        yield f"{failed:.0%} of the trials failed, and they count against the budget. Mend their cause."
    if (unbuildable := history.unbuildable_share) >= MANY_UNBUILDABLE:
        yield f"{unbuildable:.0%} of the models drawn could not be built. Narrower ranges would waste less."
