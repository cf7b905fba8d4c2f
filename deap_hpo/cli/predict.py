"""`deap-hpo predict`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from deap_hpo.api.run import Run, load
from deap_hpo.cli import options as use
from deap_hpo.errors import InputError
from deap_hpo.experiments.builders import NamedBuilder
from deap_hpo.report.table import write_csv
from deap_hpo.storage.weights import Weights

Examples = Annotated[
    Path, Argument(metavar="FILE", help="A CSV file, an .npz, an image or a folder of images.")
]


def predict(folder: use.Folder, file: Examples) -> None:
    """Write the winner's prediction for each raw example to standard output, as CSV."""
    from deap_hpo.datasets.prediction import decode, gives_logits, read_examples

    run = load(folder)
    preprocessing = run.settings.get("preprocessing")
    if preprocessing is None:
        raise InputError(
            f"{folder} was started from Python, so it does not know how to prepare raw examples. "
            "Predict with deap_hpo.load(folder).best_model()."
        )
    x, columns = read_examples(file, preprocessing)
    model = _winner(run)
    logits = gives_logits(model, Weights(run.folder or folder).best_model)
    columns |= decode(model.predict(x, verbose=0), preprocessing, logits)
    write_csv(
        [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)], sys.stdout
    )


def _winner(run: Run) -> Any:
    """Load the model; the file that built it is run only if Keras alone cannot."""
    try:
        return run.best_model(compile=False)
    except InputError:
        raise
    except Exception as error:  # Keras raises many kinds
        named = (run.history.facts.experiment or {}).get("model", "")
        if ".py:" not in named:
            raise _unloadable(run, error) from None
    try:
        return run.best_model(compile=False, custom_objects=NamedBuilder.find(named, {}).custom_objects())
    except InputError as error:
        raise InputError(f"The winner of {run.folder} needs the code that built it. {error}") from None
    except Exception as error:
        raise _unloadable(run, error) from None


def _unloadable(run: Run, error: Exception) -> InputError:
    cause = " ".join(str(error).rpartition("Exception encountered:")[2].split())[:200]
    return InputError(
        f"Keras cannot load the winner of {run.folder}: {cause} ... A custom layer must be defined "
        "or imported at the top level of the model's file. From Python, best_model() takes custom_objects."
    )
