"""Fills a template, and writes it as one file that needs nothing else."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from deap_hpo.report.wording import duration, number, shortened
from deap_hpo.storage.files import write_atomically

TEMPLATES = Path(__file__).with_name("templates")


def write_document(path: Path, template: str, **values: Any) -> None:
    """Every value is escaped as it goes in, so users' text stays text."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters.update(number=number, duration=duration, shortened=shortened)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    assets = {
        "stylesheet": (TEMPLATES / "page.css").read_text("utf-8"),
        "script": (TEMPLATES / "page.js").read_text("utf-8"),
        "plotly": files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8"),
    }
    page = environment.get_template(template).render(**assets, **values)
    write_atomically(path, page.encode(errors="backslashreplace"))
