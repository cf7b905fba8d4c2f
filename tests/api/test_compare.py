import statistics

import pytest

import deap_hpo as dh
from deap_hpo.cli import main

SPACE = {name: dh.Float(-1, 1) for name in "xyz"}


class Sphere:
    def __init__(self, stop_at=None):
        self.calls, self.stop_at = 0, stop_at

    def __call__(self, config):
        if self.calls == self.stop_at:
            raise KeyboardInterrupt
        self.calls += 1
        return sum(value**2 for value in config.values())


def compare(function, strategies=("ga", "random"), **options):
    return dh.compare(
        dh.minimize, function, SPACE, strategies=strategies, workers=0, **{"seeds": 2} | options
    )


def scores(comparison):
    return {standing.name: standing.scores.values for standing in comparison.standings}


def test_the_table_holds_what_the_single_runs_give():
    comparison = compare(sphere := Sphere(), ["random", "ga"], seeds=4, trials=150)
    singles = [dh.minimize(Sphere(), SPACE, strategy="ga", trials=150, seed=n, workers=0) for n in range(4)]
    leader = comparison.to_dataframe().iloc[0]
    assert sphere.calls == 2 * 4 * 150 and leader.strategy == "ga"
    assert leader["mean"] == pytest.approx(statistics.fmean(run.best.score for run in singles))
    assert comparison.plot().data[-1].y[-1] == pytest.approx(leader["median"])
    assert len(comparison.plot("spread").data[0].y) == 8


def test_a_strategys_own_generations_do_not_shorten_its_budget():
    labelled = {
        "short": dh.strategies.GA(population=4, generations=1),
        "same": dh.strategies.GA(population=4),
    }
    comparison = compare(sphere := Sphere(), labelled)
    assert sphere.calls == 2 * 2 * 50 and "within noise" in str(comparison)


def test_it_resumes_and_a_smaller_budget_stays_equal(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        compare(Sphere(stop_at=50), trials=20, out=tmp_path)
    resumed = compare(rest := Sphere(), trials=20, out=tmp_path)
    assert rest.calls == 30 and scores(resumed) == scores(compare(Sphere(), trials=20))
    assert [path.name for path in tmp_path.rglob("*.html")] == ["compare.html"]
    assert scores(compare(Sphere(), trials=3, out=tmp_path)) == scores(compare(Sphere(), trials=3))


def test_a_time_budget_is_plotted_against_seconds():
    comparison = compare(Sphere(), seeds=1, time="1h", trials=5)
    assert comparison.plot().layout.xaxis.title.text == "seconds" and "One seed" in comparison.verdict


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategies": ["ga", "randm"]}, "Did you mean 'random'"),
        ({"strategies": ["ga", dh.strategies.GA()]}, "same name"),
        ({"strategies": "ga"}, "is a list"),
        ({"strategies": []}, "at least one"),
        ({"seeds": 0}, "seeds"),
    ],
)
def test_mistakes_are_refused_before_any_run(options, message):
    with pytest.raises(dh.InputError, match=message):
        compare(Sphere(stop_at=0), **options)


@pytest.mark.slow
def test_the_command_compares_networks_and_continues(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    command = "compare digits --strategies ga,random --seeds 2 --trials 1 --epochs 1 --workers 0"
    tables = []
    for _ in range(2):
        with pytest.raises(SystemExit) as exited:
            main(command.split())
        assert exited.value.code == 0
        tables.append(capsys.readouterr().out)
    assert tables[0] == tables[1] and "val_accuracy" in tables[0]
    assert (tmp_path / "runs/digits_compare/compare.html").exists()
    assert len(dh.load(tmp_path / "runs/digits_compare/random/seed-1").trials) == 1
