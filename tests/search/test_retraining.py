import random
from collections import Counter

import numpy as np
import pytest

import deap_hpo as dh

SPACE = {"x": dh.Int(0, 4)}


class Noisy:
    """Scores `slope` times x, plus noise. `luck` is added the first time that x is 4."""

    def __init__(self, slope, noise, luck=0.0, stop_at=None):
        self.slope, self.noise, self.luck, self.stop_at, self.calls = slope, noise, luck, stop_at, Counter()

    def __call__(self, config):
        if self.calls.total() == self.stop_at:
            raise KeyboardInterrupt
        self.calls[x := config["x"]] += 1
        return self.slope * x + random.gauss(0, self.noise) + self.luck * (x == 4 and self.calls[x] == 1)


def search(function, **options):
    return dh.minimize(function, SPACE, strategy="random", trials=5, workers=0, report=False, **options)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (Noisy(1, 0.01), "holds on fresh seeds"),
        (Noisy(0, 1), "is within noise"),
        (Noisy(0, 0), "is within noise"),
        (Noisy(1, 0.01, luck=-9), "was lucky in the search"),
    ],
)
def test_the_summary_says_whether_the_lead_is_real(function, words):
    run = search(function, retrain=5)
    assert words in run.summary() and f"{run.retrained[0].scores} over 5 seeds" in run.summary()
    assert [each.trial for each in run.retrained] == run.history.finalists()


def test_seeds_are_fresh_and_the_trials_stay_as_they_were():
    plain, run = search(Noisy(0, 1)), search(Noisy(0, 1), retrain=4)
    assert [(t.config, t.score) for t in run.trials] == [(t.config, t.score) for t in plain.trials]
    scores = [score for each in run.retrained for score in (each.trial.score, *each.scores.values)]
    assert len(set(scores)) == 3 * 5


def test_it_can_be_added_interrupted_and_extended_with_no_training_done_twice(tmp_path):
    search(Noisy(1, 1), out=tmp_path)
    with pytest.raises(KeyboardInterrupt):
        search(Noisy(1, 1, stop_at=4), out=tmp_path, retrain=3)
    search(rest := Noisy(1, 1), out=tmp_path, retrain=4)
    assert rest.calls.total() == 3 * 4 - 4
    at_once = search(Noisy(1, 1), retrain=4)
    assert [each.scores for each in dh.load(tmp_path).retrained] == [
        each.scores for each in at_once.retrained
    ]


def test_failures_on_fresh_seeds_are_counted():
    calls = iter(range(99))
    run = search(lambda config: 1 / (next(calls) < 5), retrain=2)
    assert "0 seeds, 2 more failed" in run.summary() and "cannot be judged" in run.summary()
    assert all(trial.status == "complete" for trial in run.trials)


def test_one_seed_is_refused():
    with pytest.raises(dh.InputError, match="retrain"):
        search(Noisy(0, 0), retrain=1)


@pytest.mark.slow
def test_the_saved_model_and_the_test_score_stay_the_winners(tmp_path, monkeypatch):
    import keras

    def build_model(hp):
        model = keras.Sequential(
            [keras.Input((3,)), keras.layers.Dense(hp.Int("units", 2, 9)), keras.layers.Dense(1)]
        )
        model.compile("sgd", "mse")
        return model

    x = np.random.default_rng(0).normal(size=(60, 3)).astype("float32")
    data = {"validation_data": (x[40:50], x[40:50, :1]), "test_data": (x[50:], x[50:, :1])}
    options = {"strategy": "random", "trials": 2, "epochs": 2, "workers": 0, "out": tmp_path, **data}
    before = dh.tune(build_model, x[:40], x[:40, :1], **options)
    model = (tmp_path / "best.keras").read_bytes()
    monkeypatch.setattr("deap_hpo.api.session.score_on_test_set", lambda *_: pytest.fail("tested twice"))
    after = dh.tune(build_model, x[:40], x[:40, :1], retrain=2, **options)
    assert len({after.best.score, *after.retrained[0].scores.values}) == 3
    assert after.test_metrics == before.test_metrics != {} and (tmp_path / "best.keras").read_bytes() == model
    assert after.plot("winner").layout.shapes
