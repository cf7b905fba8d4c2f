"""Trainings that pause and go on, seen through the whole search."""

import shutil

import numpy as np
import pytest

import deap_hpo as dh
from deap_hpo.strategies import AsyncStrategy, Proposal

X = np.random.default_rng(0).normal(size=(120, 4)).astype("float32")
Y = (X[:, 0] + X[:, 1] ** 2 > 1).astype(int)
Y[80:] = 1 - Y[80:]  # the better a model fits, the worse it validates, so its last epoch is not its best


def build_model(hp):
    import keras

    layers = [
        keras.layers.Dense(hp.Int("units", 4, 40), "relu"),
        keras.layers.Dropout(0.3),
        keras.layers.Dense(2),
    ]
    model = keras.Sequential(layers)
    model.compile(keras.optimizers.Adam(0.3), keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    return model


def tune(folder, **search):
    defaults = {"epochs": 9, "trials": 1, "workers": 0, "start_from": [{"units": 20}], "strategy": "ga"}
    return dh.tune(
        build_model, X[:80], Y[:80], validation_data=(X[80:], Y[80:]), out=folder, **defaults | search
    )


@pytest.fixture(scope="module")
def in_one_go(tmp_path_factory):
    return tune(tmp_path_factory.mktemp("whole"))


def test_the_reloaded_winner_has_its_best_epochs_weights(in_one_go):
    best = in_one_go.best
    assert best.score == min(best.curve) < best.curve[-1]
    assert in_one_go.best_model().evaluate(X[80:], Y[80:], verbose=0) == pytest.approx(best.score, rel=1e-5)


class Promoting(AsyncStrategy):
    def ask(self, situation):
        done = max((len(trial.curve) for trial in situation.trials), default=0)
        return Proposal({"units": 20}, epochs=9 if done else 3) if done < 9 else None


def test_three_epochs_and_then_six_are_nine_in_one_go(tmp_path, in_one_go):
    seen = []
    run = tune(tmp_path, strategy=Promoting(), start_from=(), on_trial=seen.append)
    assert [(trial.status, len(trial.curve)) for trial in seen] == [("stopped", 3), ("complete", 9)]
    assert run.best.logs == in_one_go.best.logs
    assert not list(tmp_path.glob("weights/*.state"))


def test_a_training_killed_at_epoch_7_of_9_goes_on_from_there(tmp_path, in_one_go, monkeypatch):
    from deap_hpo.storage.folder import RunFolder

    add_trial, saved_epochs = RunFolder.add_trial, []

    def watch(store, trial, *files):
        add_trial(store, trial, *files)
        saved_epochs.append(len(trial.curve))
        if len(trial.curve) == 7:
            shutil.copytree(tmp_path / "first", tmp_path / "killed")  # the folder as a kill would leave it

    monkeypatch.setattr(RunFolder, "add_trial", watch)
    monkeypatch.setattr("deap_hpo.training.training.INTERIM_SECONDS", 0)
    tune(tmp_path / "first")
    saved_epochs.clear()
    assert tune(tmp_path / "killed").best.logs == in_one_go.best.logs
    assert saved_epochs == [8, 9]


def test_other_data_is_refused(in_one_go):
    with pytest.raises(dh.InputError, match="data: was"):
        dh.tune(build_model, X, Y, epochs=9, strategy="ga", out=in_one_go.folder)


def test_a_name_may_be_a_choice_in_one_branch_and_a_range_in_another(tmp_path):
    def build(hp):
        units = hp.Int("width", 30, 40) if hp.Boolean("wide") else hp.Choice("width", [4, 8])
        return build_model(dh.HyperParameters({"units": units}))

    narrow_first = [{"wide": False, "width": 4}]
    run = dh.tune(build, X, Y, epochs=1, trials=7, workers=0, start_from=narrow_first, out=tmp_path)
    assert {trial.config["wide"] for trial in run.trials} == {False, True}
    assert all(trial.score for trial in run.trials)
