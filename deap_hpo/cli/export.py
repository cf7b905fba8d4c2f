"""`deap-hpo export`."""

import sys
from enum import StrEnum
from typing import Annotated

from typer import Option

from deap_hpo.api.run import load
from deap_hpo.cli import options as use
from deap_hpo.report.table import trial_rows, write_csv, write_json


class Format(StrEnum):
    csv = "csv"
    json = "json"


def export(folder: use.Folder, format: Annotated[Format, Option(case_sensitive=False)] = Format.csv) -> None:
    """Write one row a trial to standard output."""
    trials = load(folder).trials
    if format is Format.json:
        write_json(trials, sys.stdout)
    else:
        write_csv(trial_rows(trials), sys.stdout)
