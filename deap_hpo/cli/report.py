"""`deap-hpo report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from deap_hpo.api.run import load
from deap_hpo.cli import options as use


def report(
    folder: use.Folder,
    out: Annotated[Path | None, Option(metavar="FILE", help="By default report.html in DIR.")] = None,
) -> None:
    """Write a run's report as one HTML page, also while it runs."""
    print(load(folder).report(out))
