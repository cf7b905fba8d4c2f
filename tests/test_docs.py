"""The manual's examples run as written, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import deap_hpo as dh
from deap_hpo.cli import app, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TESTED_ELSEWHERE = {"gp.md"}  # with checks on what its examples find


def python_of(page):
    return "\n\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE))


def as_case(page):
    trains = re.search(r"import keras|tensorflow", python_of(page))
    return pytest.param(page, id=page.name, marks=[pytest.mark.slow] if trains else [])


@pytest.mark.parametrize(
    "page", [as_case(page) for page in PAGES if python_of(page) and page.name not in TESTED_ELSEWHERE]
)
def test_python_examples_run(page, tmp_path):
    (tmp_path / "test_page.py").write_text(code := python_of(page))
    runner = ["-m", "pytest", "-q", "-p", "no:xdist"] if "class Test" in code else []
    subprocess.run([sys.executable, *runner, "test_page.py"], cwd=tmp_path, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "arguments", re.findall(r"^\| [12] \|.*`(.+)` \|$", (ROOT / "docs/papers.md").read_text(), re.M)
)
def test_the_command_for_each_table_describes_an_experiment(arguments, monkeypatch):
    made = []
    monkeypatch.setattr(
        "deap_hpo.cli.run.carry_out", lambda experiment: made.append(experiment.make_strategy())
    )
    typer.main.get_command(app).main(["run", *shlex.split(arguments)], standalone_mode=False)
    assert len(made) == 1


def test_the_example_of_an_operator_beside_its_experiment(tmp_path):
    small = [
        "--trials",
        "3",
        "--epochs",
        "1",
        "--workers",
        "0",
        "--set",
        "strategy={population=2,mutation=1}",
    ]
    with pytest.raises(SystemExit, match="0"):
        main(["run", str(ROOT / "examples/operator/experiment.toml"), *small, "--out", str(tmp_path)])
    run = dh.load(tmp_path)
    assert (len(run.trials), run.settings["strategy"]["mutate"]) == (3, "creep(step=10)")
