"""HyperModels: parameters that `fit` declares, and a `fit` that scores the model itself."""

import keras
import numpy as np
import pytest

from deap_hpo.errors import InputError
from deap_hpo.objectives import SCORE, Objective
from deap_hpo.training.hypermodel import FailedTrialError, HyperModel
from deap_hpo.trials import FinalTest, Probe


@pytest.fixture
def with_fit(classifier):
    def hypermodel(fit):
        build = classifier(optimizer="sgd")
        return type("Own", (HyperModel,), {"build": lambda self, hp: build(hp), "fit": staticmethod(fit)})()

    return hypermodel


def probe(trainer):
    (resolution,) = trainer(Probe({}, {}, 0))
    return resolution


def test_a_tuned_batch_size_keeps_the_compiled_epoch(trainer, train, classifier, with_fit, monkeypatch):
    def fit(hp, model, *args, **kwargs):
        return model.fit(*args, batch_size=hp.Choice("batch", [8, 16]), **kwargs)

    monkeypatch.setattr("deap_hpo.training.learner.FitEpochs", None)
    tuned = trainer(with_fit(fit))
    assert list(probe(tuned).config) == ["batch"]
    paused = train(tuned, 2, config={"batch": 8})
    assert paused.state and paused.logs == train(trainer(classifier(optimizer="sgd"), batch_size=8), 2).logs


def test_data_that_fit_prepares_is_used_for_the_test_set_too(trainer, train, with_fit, loaded, data):
    def fit(hp, model, x, y, validation_data, **kwargs):
        kept = hp.Int("columns", 1, 6)
        return model.fit(
            x[:, :kept], y, validation_data=(validation_data[0][:, :kept], validation_data[1]), **kwargs
        )

    cropping = trainer(with_fit(fit))
    result = train(cropping, 1, config={"columns": 2})
    (tested,) = cropping(FinalTest({"columns": 2}, result.model))
    assert result.metrics == {"parameters": 9}
    loss, _ = loaded(result).evaluate(data.test.x[:, :2], data.test.y, verbose=0)
    assert tested.logs["test_loss"] == [pytest.approx(loss)]


def test_two_stages_are_probed_without_training(trainer, train, with_fit, loaded, data):
    steps = []

    def fit(hp, model, *args, **kwargs):
        model.fit(*args, **kwargs)
        steps.append(int(model.optimizer.iterations.numpy()))
        model.optimizer.learning_rate = hp.Float("second_rate", 0.01, 0.1)
        return model.fit(*args, **kwargs)

    staged, worst = trainer(with_fit(fit)), Objective("val_loss", "max")
    assert list(probe(staged).config) == ["second_rate"] and steps == [0]
    result = train(staged, 1, config={"second_rate": 0.1}, objective=worst)
    assert result.finished and steps[-1] == 9 and len(result.logs["val_loss"]) == 3
    best = max(result.logs["val_loss"])
    assert loaded(result).evaluate(*data.validation[:2], verbose=0)[0] == pytest.approx(best, rel=1e-5)


def test_a_fit_that_returns_its_own_number(trainer, train, with_fit, loaded, data):
    def fit(hp, model, x, y, validation_data):
        model.fit(x, y)
        return np.mean(model(validation_data[0])[:, 0])

    result = train(trainer(with_fit(fit)))
    assert result.objective == SCORE
    assert result.logs == {"score": [pytest.approx(np.mean(loaded(result)(data.validation.x)[:, 0]))]}


def test_such_a_fit_is_not_given_a_false_test_score(trainer, train, with_fit, data):
    def fit(hp, model, x, y):
        return model.fit(x, y, validation_data=(x[:37], y[:37]))  # as many rows as the test set has

    own = trainer(with_fit(fit))
    with pytest.raises(InputError, match="test it yourself"):
        list(own(FinalTest({}, train(own, 1).model)))


def test_a_dict_is_averaged_over_repeats(trainer, train, with_fit):
    def fit(hp, model, x, y):
        model.build(x.shape)
        scores.append(float(model.weights[0].numpy()[0, 0]))
        return {"gain": scores[-1], "cost": 2}

    scores = []
    result = train(trainer(with_fit(fit), repeats=2), objective=Objective("gain", "max"))
    assert scores[1] != scores[3]  # each fit is rehearsed first
    assert result.logs == {"gain": [pytest.approx(np.mean(scores[1::2]))], "cost": [2]}


def test_a_hand_written_loop_is_probed_up_to_its_first_step(trainer, train, with_fit):
    steps = []

    def fit(hp, model, x, y, callbacks):
        model.build(x.shape)
        optimizer = keras.optimizers.SGD(hp.Float("rate", 0.1, 1))
        for epoch in range(2):
            optimizer.apply([keras.ops.ones_like(weight) for weight in model.weights], model.weights)
            steps.append(epoch)
        return hp.Int("late", 1, 2) if hp["rate"] == 1 else 0.5

    looping = trainer(with_fit(fit))
    assert list(probe(looping).config) == ["rate"] and steps == []
    assert train(looping, config={"rate": 0.5}).logs == {"score": [0.5]} and steps == [0, 1]
    with pytest.raises(InputError, match="Declare 'late' before"):
        train(looping, config={"rate": 1.0})


def test_code_after_the_training_sees_only_a_trained_model(trainer, train, with_fit):
    seen = []

    def fit(hp, model, *args, **kwargs):
        hp.Int("size", 1, 2)
        history = model.fit(*args, **kwargs)
        seen.append((hp["size"], hp.get("size"), int(model.optimizer.iterations.numpy())))
        return history

    saving = trainer(with_fit(fit))
    probe(saving)
    list(saving(FinalTest({"size": 1}, train(saving, config={"size": 1}).model)))
    assert seen == [(1, 1, 9)]


def test_stages_in_a_loop_declare_their_parameters(trainer, with_fit):
    def fit(hp, model, *args, **kwargs):
        for stage in "ab":
            history = model.fit(*args, shuffle=hp.Boolean(stage), **kwargs)
        return history

    assert list(probe(trainer(with_fit(fit))).config) == ["a", "b"]


def test_a_history_that_is_only_named_still_lets_the_training_pause(trainer, train, with_fit):
    def fit(hp, model, *args, **kwargs):
        if args:
            history = model.fit(*args, **kwargs)
        else:
            history, model = None, None
        return history

    assert train(trainer(with_fit(fit)), 1).state


def test_a_fit_that_runs_as_written_ends_when_time_is_up(trainer, train, with_fit):
    def fit(hp, model, *args, **kwargs):
        return {"epochs": len(model.fit(*args, **kwargs).epoch), "note": "text"}

    result = train(trainer(with_fit(fit)), seconds_left=0, objective=Objective("epochs", "max"))
    assert result.finished and result.logs == {"epochs": [1]}


def test_a_schedule_cannot_be_lowered_on_a_plateau(trainer, train, classifier):
    schedule = keras.optimizers.schedules.ExponentialDecay(0.1, 10, 0.9)
    with pytest.raises(InputError, match="LearningRateSchedule"):
        train(trainer(classifier(optimizer=lambda: keras.optimizers.SGD(schedule)), plateau_patience=5))


def test_a_fit_must_return_something(trainer, train, with_fit):
    with pytest.raises(InputError, match="fit must return"):
        train(trainer(with_fit(lambda hp, model, x, y: None)))


def test_a_rejected_configuration_cannot_be_built(trainer):
    def build_model(hp):
        raise FailedTrialError("too wide")

    assert "FailedTrialError: too wide" in probe(trainer(build_model)).error
