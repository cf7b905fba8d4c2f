import math
import random
import time

import numpy as np
import pytest

import deap_hpo as dh
from deap_hpo.report.summary import summary
from deap_hpo.report.table import trial_rows
from deap_hpo.search.budget import parse_duration
from deap_hpo.strategies import GA, AsyncStrategy, Proposal
from deap_hpo.testing import SPACE, HpProblem, bowl, growing, story


def test_nine_points_cost_nine_evaluations():
    calls = []
    run = dh.minimize(
        lambda c: calls.append(c) or 0, {"a": dh.Int(1, 3), "b": dh.Int(1, 3)}, trials=50, workers=0
    )
    assert (len(calls), len(run.trials), run.stop_reason) == (9, 9, "space exhausted")


def test_inactive_parameters_are_in_neither_the_cache_key_nor_the_table():
    def build(hp):
        return sum(hp.Int(f"units_{layer}", 1, 3) for layer in range(1, hp.Int("layers", 1, 2) + 1))

    run = HpProblem(build).search(strategy="ga", trials=50)
    assert (len(run.trials), run.stop_reason) == (3 + 9, "space exhausted")
    assert [row["units_2"] for row in trial_rows(run.trials) if row["layers"] == 1] == [None] * 3


def test_unbuildable_models_are_replaced_free_and_their_share_is_reported():
    def build(hp):
        if hp.Float("x", 0, 1) > 0.5:
            raise ValueError("shrinks to nothing")
        return hp["x"]

    run = HpProblem(build).search(strategy="random", trials=200)
    assert [trial.status for trial in run.trials] == ["complete"] * 200
    assert len(run.history.rejections) == pytest.approx(200, abs=50)
    assert "% of the models drawn" in summary(run.history, None)


def test_a_space_with_nothing_buildable_stops_with_the_cause():
    def build(hp):
        raise ValueError(f"bad at {hp.Int('x', 0, 9)}")

    with pytest.raises(dh.RunError, match="bad at"):
        HpProblem(build).search()


def test_one_name_with_two_ranges_gets_values_from_each():
    def build(hp):
        return hp.Int("units", 1, 3) if hp.Boolean("small") else hp.Int("units", 100, 102)

    run = HpProblem(build).search(strategy="ga", trials=20)
    assert sorted(trial.score for trial in run.trials) == [1, 2, 3, 100, 101, 102]


def test_one_or_four_workers_give_one_history_though_the_function_reseeds_random():
    def reseeding(config):
        random.seed(0)
        time.sleep(config["width"] / 20_000)
        return bowl(config)

    runs = [dh.minimize(reseeding, SPACE, strategy="ga", trials=60, workers=workers) for workers in (0, 1, 4)]
    assert story(runs[0]) == story(runs[1]) == story(runs[2])


def test_a_growing_space_gives_one_history_on_any_number_of_workers():
    alone, together = (
        HpProblem(growing).search(strategy=GA(population=6), trials=50, workers=n) for n in (0, 3)
    )
    assert story(alone) == story(together)
    assert list(alone.space) == list(together.space)


def test_the_callers_random_state_is_left_alone():
    before = random.getstate()
    dh.minimize(lambda config: random.random(), SPACE, trials=30, workers=0)
    assert random.getstate() == before


def test_a_given_configuration_is_trial_0_and_joins_the_population():
    given = {"x": 2.0, "rate": 0.001, "width": 96, "rule": "sgd", "momentum": 0.0, "fixed": 3}
    run = dh.minimize(bowl, SPACE, strategy=GA(population=6), trials=30, start_from=[given], workers=0)
    assert (run.best.number, run.best.config) == (0, given)
    assert all(0 in generation.members for generation in run.generations)


@pytest.mark.parametrize(("given", "message"), [({"widht": 16}, "mean 'width'"), ({"width": 17}, "outside")])
def test_a_given_configuration_must_lie_in_the_space(given, message):
    with pytest.raises(dh.InputError, match=message):
        dh.minimize(bowl, SPACE, start_from=[given], workers=0)


def test_stop_rules():
    def run(function=bowl, **search):
        return dh.minimize(function, SPACE, workers=0, **search)

    assert len(run().trials) == 50
    assert len(run(strategy=GA(population=5, generations=3)).generations) == 3
    assert len(run(strategy=GA(population=5, generations=3), trials=40).trials) == 40
    flat = run(lambda config: 0, strategy=GA(population=5, patience=2))
    assert (len(flat.generations), flat.stop_reason) == (3, "no improvement in 2 generations")


def test_time_is_summed_over_resumes(tmp_path):
    def run(budget):
        return dh.minimize(lambda config: time.sleep(0.02) or 0, SPACE, time=budget, workers=0, out=tmp_path)

    first = run(0.5)
    assert first.stop_reason == "time is up"
    assert len(run(0.4).trials) == len(first.trials)
    assert run("3s").history.seconds > 2.5


@pytest.mark.parametrize(("text", "seconds"), [(90, 90), ("150s", 150), ("10m", 600), ("1h 30min", 5400)])
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["soon", "-1", "0s", "nan", "10 months"])
def test_bad_durations(text):
    with pytest.raises(dh.InputError, match="length of time"):
        parse_duration(text)


class Promoting(AsyncStrategy):
    def ask(self, situation):
        if not situation.trials:
            return Proposal({"x": 0.5}, epochs=3)
        return next((Proposal(t.config, epochs=9) for t in situation.trials if len(t.curve) < 9), None)


def test_a_promoted_trial_trains_only_the_further_epochs():
    search = dh.Search({"x": dh.Float(0, 1)}, Promoting(), epochs=9)
    first = search.ask()
    assert (first.epochs, search.tell(first, [9, 8, 7], seconds=1).status) == (range(3), "stopped")
    second = search.ask()
    assert (second.trial, second.epochs) == (0, range(3, 9))
    trial = search.tell(second, [6, 5, 4, 3, 2, 5], seconds=2)
    assert (trial.status, trial.score, trial.seconds, len(trial.curve)) == ("complete", 2, 3, 9)
    assert search.ask() is None


def test_ask_waits_for_the_generation_and_tell_refuses_mistakes():
    search = dh.Search(SPACE, GA(population=3), epochs=2)
    jobs = list(iter(search.ask, None))
    assert [job.trial for job in jobs] == [0, 1, 2]
    with pytest.raises(dh.InputError, match="2 epochs, but 3"):
        search.tell(jobs[0], [1, 2, 3])
    assert search.tell(jobs[0], [0.5, math.nan]).score == 0.5
    with pytest.raises(dh.InputError, match="told already"):
        search.tell(jobs[0], [1, 2])
    assert search.tell(jobs[1], [math.nan, math.inf]).status == "failed"
    assert "out of memory" in search.tell(jobs[2], MemoryError("out of memory")).error
    assert search.ask().trial == 3


def test_a_passing_build_error_costs_nothing_and_a_lasting_one_stops_the_run():
    def search(broken):
        builds = iter(range(10_000))

        def build(hp):
            if next(builds) in broken:
                raise ValueError("the disk is away")
            return hp.Float("x", 0, 1)

        return HpProblem(build).search(strategy="random", trials=20)

    assert len(search(broken={8, 9}).trials) == 20
    with pytest.raises(dh.RunError, match="the disk is away"):
        search(broken=range(16, 10_000))


def test_a_function_that_changes_its_configuration_changes_nothing_else():
    space = {"sizes": dh.Choice([[1], [2, 3]]), "x": dh.Float(0, 1)}
    run = dh.minimize(lambda c: c["sizes"].append(9) or c.pop("x"), space, trials=20, workers=0)
    assert all(trial.config["sizes"] in ([1], [2, 3]) and "x" in trial.config for trial in run.trials)


def test_given_values_come_back_exactly():
    space, given = {"x": dh.Float(-5, 5), "y": dh.Float(-100, 100, step=0.1)}, {"x": 1 / 3000, "y": 0.1}
    assert dh.minimize(lambda c: 0, space, trials=1, start_from=given, workers=0).best.config == given


def test_a_search_starts_from_a_numpy_value_and_says_why_it_ended():
    search = dh.Search({"n": dh.Choice([16, 32])}, trials=1, start_from=[{"n": np.int64(32)}])
    search.tell(search.ask(), 1.0)
    assert search.run.stop_reason is None
    assert search.ask() is None
    assert search.run.stop_reason
    assert search.best.config == {"n": 32}
