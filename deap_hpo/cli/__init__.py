"""The `deap-hpo` command: one file for each of its commands."""

import logging
import sys
from collections.abc import Sequence

import typer

from deap_hpo.cli import check, compare, export, listing, predict, report, resume, run, show
from deap_hpo.errors import InputError, RunError

app = typer.Typer(
    help="Find good Keras networks by evolution.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(run.run)
app.command()(resume.resume)
app.command()(show.show)
app.command()(report.report)
app.command()(export.export)
app.command()(predict.predict)
app.command()(check.check)
app.command()(compare.compare)
app.command("list")(listing.list_names)


def main(arguments: Sequence[str] | None = None) -> None:
    """Exit with 0 when done, 1 after a failure, 2 for bad input and 130 when interrupted."""
    logging.basicConfig(format="%(message)s")
    try:
        app(arguments, prog_name="deap-hpo")
    except (InputError, RunError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
