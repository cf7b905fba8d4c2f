"""`deap-hpo predict`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from deap_hpo.api.run import load
from deap_hpo.cli import options as use
from deap_hpo.errors import InputError
from deap_hpo.report.table import write_csv

Examples = Annotated[
    Path, Argument(metavar="FILE", help="A CSV file, an .npz, an image or a folder of images.")
]


def predict(folder: use.Folder, file: Examples) -> None:
    """Write the winner's prediction for each raw example to standard output, as CSV."""
    from deap_hpo.datasets.prediction import decode, read_examples

    run = load(folder)
    preprocessing = run.settings.get("preprocessing")
    if preprocessing is None:
        raise InputError(
            f"{folder} was started from Python, so it does not know how to prepare raw examples. "
            "Predict with deap_hpo.load(folder).best_model()."
        )
    x, columns = read_examples(file, preprocessing)
    columns |= decode(run.best_model(compile=False).predict(x, verbose=0), preprocessing)
    write_csv(
        [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)], sys.stdout
    )
