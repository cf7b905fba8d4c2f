"""The pages in a real browser, with the network off."""

import shutil

import pytest

import deap_hpo as dh
from deap_hpo.history import History

pytestmark = pytest.mark.slow

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("there is no Chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser):
    """Any console message, error, dialog or request fails the test."""
    context, complaints = browser.new_context(offline=True), []
    context.set_default_timeout(180_000)

    def visit(path):
        page = context.new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, complaints.append)
        page.on("request", lambda request: request.url == path.as_uri() or complaints.append(request))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-drawn]")
        assert page.locator(".figure").count() == page.locator(".figure.js-plotly-plot").count()
        return page

    yield visit
    context.close()
    assert not complaints


def column(page, number):
    return page.locator(f"#trials td:nth-child({number})").all_text_contents()


def test_markup_stays_text_in_tables_plots_and_hover_labels(visit, tuned, markup):
    page = visit(tuned.folder / "report.html")
    assert set(markup[:4]) <= set(page.locator("#trials th").all_text_contents())
    assert set(markup[:4]) <= set(page.locator("#parameters text").all_text_contents())
    page.evaluate(
        "Plotly.Fx.hover(document.querySelector('#progress .figure'), [{curveNumber: 2, pointNumber: 0}])"
    )
    assert markup[2] in page.locator("#progress .hovertext").text_content()
    page.locator("#failures summary").first.click()
    assert markup[2] in page.locator("#failures pre").first.inner_text()
    assert page.evaluate("window.ran") is None and page.locator("main img, main a").count() == 0


def test_ten_thousand_trials_can_be_sorted_paged_and_filtered(visit, history_of, tmp_path):
    space = {"rule": dh.Choice(["sgd", "adam"]), **{f"x{n}": dh.Float(0, 1) for n in range(30)}}
    history = history_of(space, lambda c: [c["x0"] + 1 / epoch for epoch in range(1, 20)], 10_000)
    page = visit(dh.Run(history).report(tmp_path / "large.html"))
    assert column(page, 1)[0] == str(history.best.number)
    assert page.evaluate("document.querySelectorAll('*').length") < 15_000

    heading = page.get_by_role("button", name="trial", exact=True)
    heading.click()
    assert column(page, 1) == [str(number) for number in range(20)]
    heading.click()
    page.get_by_role("button", name="Next").click()
    assert column(page, 1)[0] == "9979"
    page.get_by_placeholder("Filter").fill("adam")
    adams = sum(trial.config["rule"] == "adam" for trial in history.trials.values())
    assert set(column(page, 3)) == {"adam"} and page.locator("output").inner_text().endswith(f"of {adams}")


def test_a_front_of_three_objectives(visit, history_of, tmp_path):
    aims = [("loss", "min"), ("recall", "max"), ("parameters", "min")]
    history = history_of({name: dh.Float(0, 1) for name in "xyz"}, lambda c: list(c.values()), 40, aims)
    page = visit(dh.Run(history).report(tmp_path / "front.html"))
    assert {"loss", "recall", "parameters"} <= set(page.locator("#pareto text").all_text_contents())


def test_an_empty_run(visit, tmp_path):
    assert "No trial" in visit(dh.Run(History()).report(tmp_path / "empty.html")).inner_text("#answer")


def test_a_comparison(visit, tmp_path):
    strategies, options = {"<b>ga": "ga", "random": "random"}, {"trials": 15, "workers": 0, "out": tmp_path}
    dh.compare(
        dh.minimize, lambda c: c["x"], {"x": dh.Float(0, 1)}, strategies=strategies, seeds=3, **options
    )
    page = visit(tmp_path / "compare.html")
    assert "<b>ga" in page.locator("#progress text").all_text_contents()
    assert page.locator("#spread .errorbar").count() == 2
