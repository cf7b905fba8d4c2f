import re

import numpy as np
import pytest

from deap_hpo.datasets.dataset import Dataset, Split
from deap_hpo.training import backends
from deap_hpo.training.problem import KerasProblem, TrainingRules
from deap_hpo.trials import Job


def _examples(count, seed):
    x = np.random.default_rng(seed).normal(size=(count, 6))  # float64, as users' arrays often are
    return Split(x, x[:, :3].argmax(axis=1))


@pytest.fixture(scope="session")
def data():
    """No split is a whole number of batches."""
    return Dataset(_examples(75, 0), _examples(41, 1), _examples(37, 2))


@pytest.fixture(scope="session")
def classifier():
    """Returns a function that makes a `build_model` out of functions that make its hidden layers."""
    import keras

    def with_layers(*layers, optimizer="adam", metrics=("accuracy",), **options):
        def build_model(hp):
            model = keras.Sequential([*(layer() for layer in layers), keras.layers.Dense(3, "softmax")])
            rule = optimizer() if callable(optimizer) else optimizer
            model.compile(rule, "sparse_categorical_crossentropy", metrics=list(metrics), **options)
            return model

        return build_model

    return with_layers


@pytest.fixture
def trainer(data, monkeypatch):
    """Returns a function that starts a trainer, sparing each test the check of the device."""
    monkeypatch.setattr("deap_hpo.training.trainer.check_device", lambda: None)

    def start(build_model, data=data, fit_options=None, epochs=3, **rules):
        rules = TrainingRules(epochs=epochs, **rules)
        return KerasProblem(build_model, data, rules, fit_options=fit_options or {}).start()

    return start


@pytest.fixture(scope="session")
def train():
    """Returns a function that runs a job, going on from an earlier result if there is one."""

    def run(trainer, until=3, after=None, config=None, same_worker=False, **fields):
        if not same_worker:
            trainer._paused.clear()
        if after is not None:
            fields |= {"logs": after.logs, "state": after.state}
        first = len(next(iter(after.logs.values()))) if after else 0
        return list(trainer(Job(0, config or {}, range(first, until), **fields)))[-1]

    return run


@pytest.fixture
def loaded(tmp_path):
    """Returns a function that opens a result's model as plain Keras does."""
    import keras

    def load(result):
        (tmp_path / "model.keras").write_bytes(result.model)
        return keras.saving.load_model(tmp_path / "model.keras")

    return load


@pytest.fixture
def always_xla(monkeypatch):
    """The tests' models are too small and too plain for XLA to be chosen."""
    if backends.keras.backend.backend() == "tensorflow":
        monkeypatch.setattr(backends.backend, "XLA_PAYS_FROM", 0)
        monkeypatch.setattr(backends.backend, "_QUICK_UNDER_XLA", re.compile(""))
    else:
        monkeypatch.setattr(backends.backend, "LOOP_PAYS_FROM", 0)
