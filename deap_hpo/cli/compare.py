"""`deap-hpo compare`."""

import sys
from pathlib import Path
from time import monotonic
from typing import Annotated, Any

from typer import Option

from deap_hpo.api import compare as api
from deap_hpo.api.run import Run
from deap_hpo.cli import options as use
from deap_hpo.experiments.experiment import Experiment
from deap_hpo.report.comparison import PAGE

Strategies = Annotated[str, Option(metavar="A,B", help="The strategies; see `deap-hpo list`.")]
Seeds = Annotated[int, Option(metavar="N", help="How many runs of each.")]


def compare(
    strategies: Strategies,
    experiment: use.Source = None,
    seeds: Seeds = 5,
    trials: use.Trials = None,
    time: use.Time = None,
    epochs: use.Epochs = None,
    objective: use.Objective = None,
    data: use.Data = None,
    target: use.Target = None,
    model: use.Model = None,
    paper: use.Paper = False,
    workers: use.Workers = None,
    hostfile: use.Hostfile = None,
    trial_timeout: use.TrialTimeout = None,
    seed: use.Seed = None,
    out: use.Out = None,
    settings: use.Set = None,
) -> None:
    """Run strategies at one budget over several seeds. The same command again continues."""
    flags = {name: value for name, value in locals().items() if name not in ("strategies", "seeds")}
    base = use.experiment_from(**flags)
    names = [name.strip() for name in strategies.split(",") if name.strip()]
    variants = {name: use.experiment_from(**flags, strategy=name) for name in names}
    for variant in variants.values():
        variant.make_strategy()  # a mistake in any is refused before the first run

    def search(strategy: str, **changes: Any) -> Run:
        return (
            variants[strategy]
            .model_copy(update=changes | {"retrain": None})
            .session(started=monotonic())
            .run()
        )

    folder = base.out or _default_folder(base)
    budget = {"trials": base.trials or (None if base.time else _own_trials(base)), "time": base.time}
    try:
        table = api.compare(
            search,
            strategies={name: name for name in names},
            seeds=seeds,
            seed=base.seed,
            out=folder,
            progress=True,
            **budget,
        )
    except KeyboardInterrupt:
        print("That resumes one run. For the whole comparison, repeat this command.", file=sys.stderr)
        raise
    print(table)
    print(f"\nPlots: {folder / PAGE}", file=sys.stderr)


def _own_trials(base: Experiment) -> int | None:
    """What the experiment's own strategy would spend, as generations differ in size between strategies."""
    strategy = base.make_strategy()
    return (getattr(strategy, "generations", 0) or 0) * (getattr(strategy, "population", 0) or 0) or None


def _default_folder(base: Experiment) -> Path:
    return base.model_copy(update={"strategy": {"name": "compare"}}).folder()
