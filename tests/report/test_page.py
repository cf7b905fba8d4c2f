import csv
import io
import json
import math
import operator
import subprocess
import sys
from html.parser import HTMLParser

import pytest
from deap import gp

import deap_hpo as dh
from deap_hpo.cli import main
from deap_hpo.history import Facts, History
from deap_hpo.report.wording import number

SPACE = {"x": dh.Float(0, 1)}


class Page(HTMLParser):
    """The tags of a page, its visible text, and the JSON of each section."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.data = [], "", {}
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.cdata_elem is None:
            self.text += " ".join(data.split()) + " "
        elif self.tags[-1][1].get("type") == "application/json":
            section = next(attributes for tag, attributes in reversed(self.tags) if tag == "section")
            self.data[section["id"]] = json.loads(data)


def page_of(history, tmp_path):
    return Page(dh.Run(history).report(tmp_path / "page.html"))


def search(out, **options):
    return dh.minimize(lambda c: c["x"], SPACE, strategy="random", trials=5, workers=0, out=out, **options)


def test_a_run_ends_with_a_page_that_leads_with_the_winner(tuned):
    page = Page(tuned.folder / "report.html")
    assert number(tuned.best.score) in page.text[:300]
    assert {"progress", "generations", "diversity", "importances", "parameters", "retrained"} < set(page.data)
    assert len(page.data["trials"]) == 100 and page.data["trials"][0][0] == tuned.best.number
    assert "fresh seeds" in page.text


def test_failures_that_differ_in_numbers_are_one_cause(tuned, markup):
    failed = sum(trial.status == "failed" for trial in tuned.trials)
    assert failed > 1 and f"{failed} ValueError: {markup[2]}" in " ".join(
        Page(tuned.folder / "report.html").text.split()
    )


def test_markup_stays_text_in_the_page(tuned, markup):
    page = Page(tuned.folder / "report.html")
    assert all(name in page.text for name in [*markup[:4], "=1+1", "<b>run"])
    assert sum(tag == "script" for tag, _ in page.tags) == len(page.data) + 2
    assert not [tag for tag, attributes in page.tags if tag in ("img", "a") or "src" in attributes]
    assert set(markup) <= {cell for row in page.data.pop("trials") for cell in row}
    plots = json.dumps(page.data)
    assert "&lt;script&gt;" in plots and not any(text in plots for text in ("<script", "<img", "<a ", "$"))


def test_formulas_stay_text_in_the_csv(tuned, capsys):
    with pytest.raises(SystemExit):
        main(["export", str(tuned.folder)])
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert "<script>" in rows[0]
    assert "'=1+1" in {row["'=1+1"] for row in rows}


def test_an_empty_run(tmp_path):
    assert "No trial has finished yet." in page_of(History(), tmp_path).text


def test_a_run_in_which_all_failed(tmp_path):
    trials = {n: dh.Trial(n, {"x": n}, "failed", error="MemoryError: no room") for n in range(6)}
    page = page_of(History(Facts(), trials), tmp_path)
    assert "Every trial so far has failed." in page.text and "MemoryError: no room" in page.text


def test_curves_that_diverge_and_text_that_is_not_unicode(history_of, tmp_path, caplog):
    space = {"x": dh.Float(0, 1), "\udc80": dh.Choice([[1, 2], [3], math.inf, True, "\udc80"])}
    page = page_of(history_of(space, lambda c: [2, c["x"], math.nan, math.inf], 20), tmp_path)
    assert page.data["curves"]["data"][0]["y"][2:] == [None, None] and not caplog.text


def test_trees_are_shown_whole_and_plotted_by_length(tmp_path, caplog):
    pset = gp.PrimitiveSet("main", 1)
    pset.addPrimitive(operator.add, 2)
    space = {"tree": dh.Tree(pset, initial_depth=(3, 5))}
    run = dh.minimize(lambda c: -len(c["tree"]), space, strategy="gp", trials=15, workers=0, out=tmp_path)
    page = Page(tmp_path / "report.html")
    assert run.best.config["tree"] in page.text and not caplog.text
    assert "length" in page.data["parameters"]["layout"]["xaxis"]["title"]["text"]


def test_the_command_reports_on_a_live_run(tmp_path, capsys):
    pages = []

    def report(trial):
        if trial.number == 2:
            with pytest.raises(SystemExit) as exited:
                main(["report", str(tmp_path)])
            assert exited.value.code == 0
            pages.append(Page(tmp_path / "report.html"))

    search(tmp_path, on_trial=report)
    assert capsys.readouterr().out == f"{tmp_path / 'report.html'}\n"
    assert "unfinished" in pages[0].text and len(pages[0].data["trials"]) == 3
    assert "unfinished" not in Page(tmp_path / "report.html").text


def test_a_fault_in_the_report_does_not_fail_the_run(tmp_path, caplog):
    run = search(tmp_path, on_trial=lambda trial: (tmp_path / "report.html").mkdir(exist_ok=True))
    assert len(dh.load(tmp_path).trials) == 5 and run.stop_reason
    assert "report could not be written" in caplog.text


def test_a_damaged_model_costs_only_its_drawing(tmp_path, caplog):
    run = search(tmp_path, report=False)
    assert not (tmp_path / "report.html").exists()
    (tmp_path / "best.keras").write_text("not a zip file")
    assert "progress" in Page(run.report()).data and "leaves out its winner plot" in caplog.text


def test_a_report_cannot_replace_the_checkpoint(tuned):
    with pytest.raises(dh.InputError, match=r"\.html file"):
        tuned.report(tuned.folder / "checkpoint.h5")


def test_writing_the_page_imports_nothing_heavy(tmp_path):
    code = f"""
import sys, deap_hpo as dh
space = dict(x=dh.Float(0, 1))
dh.minimize(lambda c: c["x"], space, strategy="ga", trials=20, workers=0, out={str(tmp_path)!r})
print(*sys.modules)"""
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert (tmp_path / "report.html").exists()
    assert not {"keras", "pandas", "sklearn", "plotly.graph_objs", "scipy.stats"} & set(modules)
