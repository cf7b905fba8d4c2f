import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import deap_hpo as dh
from deap_hpo.history import Generation, History
from deap_hpo.report.hints import hints
from deap_hpo.report.importance import importances
from deap_hpo.report.plots import plot_makers, style

XY = {"x": dh.Float(0, 1), "y": dh.Float(0, 1)}


def traces(history, name):
    return {trace.get("name"): trace for trace in plot_makers(history, None)[name]().figure["data"]}


@pytest.mark.parametrize(
    "name", ["progress", "generations", "diversity", "importances", "parameters", "retrained"]
)
def test_plotly_accepts_each_plot(tuned, name):
    assert tuned.plot(name).data


def test_a_plot_that_is_unknown_or_empty_names_the_others(tuned):
    with pytest.raises(dh.InputError, match="Did you mean 'progress'"):
        tuned.plot("progres")
    with pytest.raises(dh.InputError, match=r"nothing to show.*generations"):
        tuned.plot("pareto")


def test_the_population_can_fall_behind_the_best_so_far(history_of):
    scores = iter([0.5, 0.9, 0.7, 0.6])
    history = history_of(XY, lambda c: [0.1, next(scores)], 4, [("val_accuracy", "max")])
    history.generations = [Generation(0, [0, 1]), Generation(1, [2, 3]), Generation(2, [3, 3])]
    lines = traces(history, "generations")
    assert lines["best so far"]["y"] == [0.9] * 3 and lines["population best"]["y"] == [0.9, 0.7, 0.6]
    assert traces(history, "progress")["best so far"]["y"] == [0.5, 0.9, 0.9]
    diversity = traces(history, "diversity")
    assert diversity["distinct members"]["y"] == [1, 1, 0.5] and diversity["distance"]["y"][2] == 0
    assert dh.Run(history).plot("curves").data[-1].y == (0.1, 0.9)


def test_the_front_is_drawn_in_each_objectives_own_units(history_of):
    history = history_of(XY, lambda c: [c["x"], c["y"]], 50, [("loss", "min"), ("recall", "max")])
    front = dh.Run(history).plot("pareto").data[1]
    assert list(zip(front.y, front.x, strict=True)) == [tuple(t.config.values()) for t in history.pareto()]


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3), max_size=15))
def test_the_front_is_exactly_the_undominated(points):
    history = History(trials={n: dh.Trial(n, {}, "complete", p[0], p) for n, p in enumerate(points)})
    beaten = {p for p in points for q in points if p != q and all(map(int.__le__, q, p, strict=True))}
    assert [trial.fitness for trial in history.pareto()] == sorted(p for p in points if p not in beaten)


def test_a_large_run_is_thinned_but_keeps_its_winner(history_of):
    history = history_of(XY, lambda c: [1, c["x"]], 4000)
    for name in ("progress", "parameters", "curves"):
        plot = plot_makers(history, None)[name]()
        assert "of the 4,000 trials" in plot.caption
        assert max(len(trace["y"]) for trace in plot.figure["data"]) <= style.MOST_POINTS + 1
        assert plot.figure["data"][-1]["y"][-1] == history.best.score


def test_importance_finds_valleys_and_categories_and_ignores_the_rest(history_of):
    space = XY | {"rule": dh.Choice(["a", "b"]), "child": dh.Float(0, 1, when={"rule": "a"})}
    history = history_of(space, lambda c: [4 * abs(c["x"] - 0.5) + 0.6 * (c["rule"] == "a")], 150)
    found = importances(history.facts.space, history.scored())
    assert list(found.shares)[:2] == ["x", "rule"] and found.shares["y"] + found.shares["child"] < 0.02
    assert math.isclose(sum(found.shares.values()), 1) and found.explained > 0.9 and found.beyond_chance


def test_importance_seldom_trusts_noise(history_of):
    rng, space = random.Random(0), {f"x{n}": dh.Float(0, 1) for n in range(5)}
    histories = [history_of(space, lambda c: [rng.random()], 40, seed=seed) for seed in range(60)]
    found = [importances(history.facts.space, history.scored()) for history in histories]
    assert sum(bool(each and each.beyond_chance) for each in found) <= 3


@pytest.mark.parametrize(
    ("parameter", "loss", "hint"),
    [
        (dh.Choice([1e-2, 1e-4, 1e-3]), lambda x: -x, "The best x, 0.01, is at its upper bound."),
        (dh.Int(32, 100, step=32), lambda x: -x, "The best x, 96, is at its upper bound."),
        (dh.Float(1e-4, 1, log=True), lambda x: x, "near its lower bound of 0.0001"),
        (dh.Float(1e-4, 1, log=True), lambda x: abs(x - 0.002), None),
        (dh.Float(0, 1), lambda x: x, None),
        (dh.Int(1, 4), lambda x: x, None),
        (dh.Choice([16, 32]), lambda x: -x, None),
    ],
)
def test_hints_name_a_bound_only_where_it_could_be_moved(history_of, parameter, loss, hint):
    found = [h for h in hints(history_of({"x": parameter}, lambda c: [loss(c["x"])], 200)) if "bound" in h]
    assert hint in found[0] if hint else not found


def test_hints_notice_a_winner_that_was_still_learning(history_of):
    assert "still improving" in " ".join(hints(history_of(XY, lambda c: [2, c["x"]], 20)))
    assert "still improving" not in " ".join(hints(history_of(XY, lambda c: [c["x"], 2], 20)))
    perfect = history_of(XY, lambda c: [0.5, 1.0], 20, [("val_accuracy", "max")])
    assert "still improving" not in " ".join(hints(perfect))
