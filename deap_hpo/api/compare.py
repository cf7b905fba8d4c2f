"""`compare`: several strategies on one problem, at one budget, over several seeds."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from deap_hpo.api.options import SearchOptions, as_strategy
from deap_hpo.api.run import Run
from deap_hpo.errors import InputError
from deap_hpo.history import History
from deap_hpo.report.comparison import PAGE, Comparison
from deap_hpo.report.wording import duration, number
from deap_hpo.search.budget import DEFAULT_TRIALS, Budget
from deap_hpo.strategies import BaseStrategy

MOST_SEEDS = 1000


class CompareOptions(SearchOptions):
    seeds: int = Field(ge=1, le=MOST_SEEDS)


def compare(
    search: Callable[..., Run],
    *arguments: Any,
    strategies: Iterable[str | BaseStrategy] | Mapping[str, str | BaseStrategy],
    seeds: int = 5,
    **options: Any,
) -> Comparison:
    """Call `search`, which is `dh.minimize` or `dh.tune`, once for each strategy and seed.

    `strategies` is a list of names or objects, or a dict of them by label. Other arguments go to `search`;
    with no budget among them, every run gets 50 trials. With `out`, the same call continues.
    """
    if not callable(search) or "strategy" in options:
        raise InputError("Write dh.compare(dh.minimize, function, space, strategies=['ga', 'random']).")
    shared, labelled = CompareOptions.within(options | {"seeds": seeds}), _labelled(strategies)
    budget = Budget(shared.trials or (None if shared.time else DEFAULT_TRIALS), shared.time)
    histories: dict[str, list[History]] = {label: [] for label in labelled}
    # Seed by seed, so that a comparison that is cut short is still even.
    for seed in range(shared.seed, shared.seed + shared.seeds):
        for label, strategy in labelled.items():
            folder = shared.out and shared.out / _folder_name(label) / f"seed-{seed}"
            own = {"strategy": strategy, "seed": seed, "out": folder, "trials": budget.trials}
            run = search(*arguments, **{"report": False} | options | own | {"progress": False})
            histories[label].append(run.history)
            if shared.progress:
                outcome = number(run.best.score) if run.best else "no score"
                print(f"{label}, seed {seed}: {outcome} in {duration(run.history.seconds)}", file=sys.stderr)
    comparison = Comparison(histories, budget)
    if shared.out:
        comparison.write_page(Path(shared.out, PAGE))
    return comparison


def _labelled(strategies: Any) -> dict[str, Any]:
    """Refuse a mistaken name before the first run."""
    if isinstance(strategies, str) or not isinstance(strategies, Iterable):
        raise InputError(f"strategies is a list such as ['ga', 'random'], not {strategies!r}.")
    entries = list(strategies.values() if isinstance(strategies, Mapping) else strategies)
    if not entries:
        raise InputError("Name at least one strategy to compare.")
    own_labels = [as_strategy(entry).label for entry in entries]
    labels = list(map(str, strategies)) if isinstance(strategies, Mapping) else own_labels
    if len({_folder_name(label).lower() for label in labels}) < len(labels):
        raise InputError(
            f"Two strategies have the same name among {', '.join(labels)}. From Python, label them in a dict."
        )
    return dict(zip(labels, entries, strict=True))


def _folder_name(label: str) -> str:
    return re.sub(r"[^\w+=-]+", "-", label)[:100] or "-"
