import heapq
import math
import random
from collections import Counter
from dataclasses import dataclass, replace
from statistics import median

import pytest
from deap import tools

import deap_hpo as dh
from deap_hpo.api.options import SearchOptions
from deap_hpo.api.session import Session, Subject
from deap_hpo.objectives import Objective
from deap_hpo.search.scoring import Scoring
from deap_hpo.space.encodings import RealEncoding
from deap_hpo.space.space import Space
from deap_hpo.storage.weights import KEPT_PAUSED, Weights
from deap_hpo.strategies import Auto, Situation
from deap_hpo.testing import SPACE, HpProblem, bowl, story
from deap_hpo.trials import Result, Trial

PLANE = {"x": dh.Float(0, 1), "y": dh.Float(0, 1)}
EPOCHS = 27


def distance(config):
    return math.dist((config["x"], config["y"]), (0.7, 0.3))


def steady(config, epoch):
    return distance(config) + 1 / (epoch + 2)


def late(config, epoch):
    """The better a training ends, the worse it starts."""
    progress = min(epoch / 10, 1)
    return (1 - progress) * (3 - distance(config)) + progress * steady(config, epoch)


def train(search, curve, epochs=math.inf, seconds=lambda job: None):
    jobs = []
    while sum(len(job.epochs) for job in jobs) < epochs and (job := search.ask()):
        search.tell(job, [curve(job.config, epoch) for epoch in job.epochs], seconds(job))
        jobs.append(job)
    return jobs


def best_of(strategy, function, space, trials, seeds=3):
    runs = (
        dh.minimize(function, space, strategy=strategy, trials=trials, workers=0, seed=seed)
        for seed in range(seeds)
    )
    return median(function(run.best.config) for run in runs)


@pytest.mark.parametrize("strategy", ["auto", "bayes"])
class TestWithASurrogate:
    def test_beats_random_search_with_three_times_the_trials(self, strategy):
        assert best_of(strategy, bowl, SPACE, 40) < best_of("random", bowl, SPACE, 120)

    def test_learns_to_avoid_failures(self, strategy):
        def fragile(config):
            return distance(config) if config["x"] > 0.5 else math.nan

        run = dh.minimize(fragile, PLANE, strategy=strategy, trials=50, workers=0)
        assert sum(trial.status == "failed" for trial in run.trials[10:]) < 13  # at random, 20

    def test_noise_does_not_lead_it_astray(self, strategy):
        def noisy(config):
            return distance(config) + random.gauss(0, 0.1)

        run = dh.minimize(noisy, PLANE, strategy=strategy, trials=50, workers=0)
        assert median(distance(trial.config) for trial in run.trials[30:]) < 0.2  # at random, 0.47

    def test_an_unbuildable_favourite_gives_way_to_a_similar_one(self, strategy):
        def build(hp):
            x, y = hp.Float("x", 0, 1), hp.Float("y", 0, 1)
            if x > 0.7:
                raise ValueError("too large")
            return abs(y - 0.3) - x

        run = HpProblem(build).search(strategy=strategy, trials=30)
        assert median(trial.score for trial in run.trials[15:]) < -0.4  # at random, -0.05


def test_it_is_the_default():
    assert dh.minimize(distance, PLANE, trials=2, workers=0).settings["strategy"]["name"] == "auto"


def test_its_operators_can_be_replaced():
    def to_the_edge(individual):
        individual[0] = 5.0
        return (individual,)

    strategy = Auto(mutate=to_the_edge, mate=tools.cxTwoPoint, select=tools.selRandom)
    run = dh.minimize(lambda config: -config["x"], PLANE, strategy=strategy, trials=10, workers=0)
    assert run.best.config["x"] == 1


def test_several_objectives_give_a_front():
    run = dh.minimize(lambda c: (c["x"] + c["y"], 1 - c["x"] + c["y"]), PLANE, trials=40, workers=0)
    on_front = [trial.config["x"] for trial in run.pareto if trial.config["y"] < 0.1]
    assert min(on_front) < 0.2 and max(on_front) > 0.8 and len(on_front) > 8


@pytest.mark.parametrize("curve", [steady, late])
@pytest.mark.parametrize(("trials", "epochs"), [(1, 27), (2, 2), (10, 5), (10, 27), (25, 100)])
def test_a_budget_of_trials_ends_with_a_fully_trained_winner(curve, trials, epochs):
    search = dh.Search(PLANE, epochs=epochs, trials=trials)
    train(search, curve)
    assert (len(search.trials), search.best.status, len(search.best.curve)) == (trials, "complete", epochs)


def test_a_spent_space_ends_with_a_fully_trained_winner():
    search = dh.Search({"x": dh.Float(0, 1, step=0.5), "y": dh.Float(0, 1, step=1)}, epochs=EPOCHS)
    train(search, steady)
    assert (len(search.trials), search.best.status) == (6, "complete")


def test_it_pauses_sooner_only_where_early_scores_tell():
    def first_jobs(curve):
        jobs = train(dh.Search(PLANE, epochs=EPOCHS), curve, epochs=20 * EPOCHS)
        return Counter(len(job.epochs) for job in jobs if job.epochs.start == 0)

    def unrelated(config, epoch):
        return steady(config, epoch) if epoch > 5 else 3 + random.Random(config["x"]).random()

    assert first_jobs(steady).most_common(1)[0][0] == 3
    assert first_jobs(unrelated).most_common(1)[0][0] == 9
    assert first_jobs(lambda config, epoch: 9.0 if epoch < 4 else steady(config, epoch)).keys() == {9}


def test_a_stalled_leader_rests_until_the_budget_ends():
    def overfitting(config, epoch):
        return distance(config) + abs(epoch - 1) / 100

    jobs = train(dh.Search(PLANE, epochs=EPOCHS), overfitting, epochs=15 * 9)
    assert {job.epochs for job in jobs} == {range(9)}

    search = dh.Search({"x": dh.Int(0, 3), "y": dh.Int(0, 3)}, epochs=EPOCHS)
    train(search, overfitting)
    assert len(search.best.curve) == EPOCHS


def test_late_starters_are_found():
    search = dh.Search(PLANE, epochs=EPOCHS)
    train(search, late, epochs=20 * EPOCHS)
    assert distance(search.best.config) < 0.1


def test_it_stops_pausing_when_a_restart_costs_more_than_the_training():
    jobs = train(dh.Search(PLANE, epochs=EPOCHS), steady, 15 * EPOCHS, lambda job: 100 + len(job.epochs))
    assert {job.epochs for job in jobs[-5:]} == {range(EPOCHS)}


def test_told_seconds_steer_it_to_the_cheaper_of_equals():
    def usual_y(growth):
        search = dh.Search(PLANE, trials=20)
        jobs = train(search, lambda c, _: abs(c["x"] - 0.7), seconds=lambda job: growth ** job.config["y"])
        return median(job.config["y"] for job in jobs[6:])

    assert usual_y(1000) < 0.2 and usual_y(1 / 1000) > 0.8


def test_one_slow_trial_leaves_no_worker_idle():
    search, running, now, slow_ends = dh.Search(PLANE, epochs=EPOCHS), [], 0, 10 * EPOCHS
    while now < slow_ends / 2:
        while len(running) < 4:
            job = search.ask()
            assert job is not None
            heapq.heappush(running, (now + len(job.epochs) if job.trial else slow_ends, job.trial, job))
        now, _, job = heapq.heappop(running)
        search.tell(job, [steady(job.config, epoch) for epoch in job.epochs])
    assert search.best.status == "complete" and 0 not in [trial.number for trial in search.trials]


def test_the_end_of_a_time_budget_goes_to_finishing_the_leader():
    def paused(number):
        config = {"x": number / 10, "y": 0.3}
        curve = [steady(config, epoch) for epoch in range(3)]
        return Trial(number, config, "stopped", curve[-1], (curve[-1],), curve=curve, seconds=3.0)

    trials = list(map(paused, range(10)))
    early = Situation(RealEncoding(Space(PLANE)), trials, [], EPOCHS, timed=True, seconds_left=1000)
    assert Auto().ask(early)[:2] == (trials[7].config, 9)
    assert Auto().ask(replace(early, seconds_left=30))[:2] == (trials[7].config, None)


@dataclass(frozen=True)
class Accuracies:
    """Stands in for a trainer whose objective rises, and whose seconds never repeat."""

    def start(self):
        return self.answer

    def answer(self, job):
        logs = {"val_accuracy": [1 - steady(job.config, epoch) for epoch in range(job.epochs.stop)]}
        finished, objective = job.epochs.stop == EPOCHS, Objective("val_accuracy", "max")
        yield Result(logs, {}, random.SystemRandom().random(), objective, finished, state=b"state")

    def search(self, fitness=None, **search):
        subject = Subject(self, {}, Scoring(fitness=fitness), space=Space(PLANE), epochs=EPOCHS)
        return Session(subject, SearchOptions(workers=0, report=False, **search)).run()


def test_the_unit_of_a_fitness_function_does_not_change_the_search():
    def epochs_and_configs(fitness):
        run = Accuracies().search(fitness, trials=20)
        return [(len(trial.curve), trial.config) for trial in run.trials]

    plain = epochs_and_configs(None)
    assert epochs_and_configs(lambda score, metrics: -128 * score) == plain
    assert epochs_and_configs(lambda score, metrics: -metrics["val_accuracy"]) == plain


def test_a_fitness_function_need_not_cope_with_early_epochs():
    def fussy(score, metrics):
        assert score in at_pauses
        return -score

    starts = [{"x": x / 10, "y": 0.5} for x in range(10)]
    at_pauses = {1 - steady(config, epochs - 1) for config in starts for epochs in (EPOCHS // 3, EPOCHS)}
    run = Accuracies().search(fussy, trials=10, start_from=starts)
    assert {trial.status for trial in run.trials} == {"complete"}


def test_paused_trainings_repeat_whatever_the_clock_says_and_after_an_interruption(tmp_path):
    told = []

    def interrupt(trial):
        told.append(trial)
        if len(told) == 14:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Accuracies().search(trials=20, out=tmp_path, on_trial=interrupt)
    calm = Accuracies().search(trials=20)
    assert story(Accuracies().search(trials=20, out=tmp_path)) == story(calm)
    assert {trial.status for trial in calm.trials} == {"complete", "stopped"}
    assert calm.best.status == "complete" and distance(calm.best.config) < 0.15


def test_hopeless_paused_trainings_leave_the_disk(tmp_path):
    history, weights = dh.Search(PLANE).run.history, Weights(tmp_path)
    for number in range(3 * KEPT_PAUSED):
        trial = Trial(number, {}, "stopped", number, (number,), curve=[number], finished_at=number)
        history.add_trial(trial)
        weights.save(trial, b"state", None)
    weights.prune(history)
    kept = [weights.state_path(trial).exists() for trial in history.trials.values()]
    assert kept == [True] * KEPT_PAUSED + [False] * KEPT_PAUSED + [True] * KEPT_PAUSED
