"""The arguments that several commands share, and the experiment that they describe."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from deap_hpo.experiments import tables
from deap_hpo.experiments.experiment import Experiment

Folder = Annotated[Path, Argument(metavar="DIR", help="A run's folder.")]
Source = Annotated[
    str | None, Argument(metavar="[EXPERIMENT]", help="A preset or a TOML file; digits by default.")
]
Strategy = Annotated[str | None, Option(metavar="NAME", help="The algorithm; see `deap-hpo list`.")]
Trials = Annotated[int | None, Option(metavar="N", help="Stop after this many configurations in all.")]
Time = Annotated[str | None, Option(metavar="T", help="Stop after this long in all: 150s, 10m, 2h.")]
Epochs = Annotated[int | None, Option(metavar="N", help="The length of a full training.")]
Objective = Annotated[
    list[str] | None, Option(metavar="METRIC", help="What to optimise; repeat it for a Pareto front.")
]
Data = Annotated[
    str | None, Option(metavar="NAME|FILE|FOLDER", help="A built-in data set, a CSV, an .npz or images.")
]
Target = Annotated[str | None, Option(metavar="COLUMN", help="The column of a table to predict.")]
Model = Annotated[str | None, Option(metavar="FAMILY|FILE.py:FUNCTION", help="The networks to search.")]
Paper = Annotated[bool, Option("--paper", help="Use the paper's full settings.")]
Workers = Annotated[int | None, Option(metavar="N", help="By default one a core or GPU; 0 is this process.")]
Hostfile = Annotated[str | None, Option(metavar="FILE", help="Train on these hosts, over ssh.")]
TrialTimeout = Annotated[str | None, Option(metavar="T", help="Fail a trial that takes longer.")]
StartFrom = Annotated[str | None, Option(metavar="DIR", help="Try an earlier run's best trials first.")]
Retrain = Annotated[
    int | None, Option(metavar="N", help="Then train the best three again, on N fresh seeds each.")
]
Seed = Annotated[int | None, Option(metavar="N", help="Seeds the strategy and every training.")]
Out = Annotated[str | None, Option(metavar="DIR", help="Where to keep the run; by default under runs/.")]
Set = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Set any dotted key of the TOML.")
]


def given(**flags: Any) -> tables.Table:
    """Return the flags that were used, as a table to lay over an experiment."""
    return tables.anchored({key: value for key, value in flags.items() if value not in (None, [])}, Path())


def experiment_from(
    experiment: str | None, paper: bool, settings: list[str] | None, **flags: Any
) -> Experiment:
    if flags.get("objective"):
        flags["objective"] = [name.strip() for names in flags["objective"] for name in names.split(",")]
    assigned = tables.anchored(tables.assignments(settings or []), Path())
    changes = tables.merged(tables.with_strategy_table(given(**flags)), assigned)
    if experiment is None and (flags.get("data") or flags.get("model")):
        table = tables.read_experiment(str(tables.OWN_DATA)) | {"name": ""}
    else:
        table = tables.read_experiment(experiment or "digits")
    if paper:
        table = tables.paper_settings(table)
    return Experiment(**{"imports": str(Path.cwd()), "progress": True} | tables.laid_over(table, changes))
