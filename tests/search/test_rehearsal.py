import pytest

import deap_hpo as dh
from deap_hpo.cli import main
from deap_hpo.execution import open_executor
from deap_hpo.report.forecast import forecast
from deap_hpo.search.budget import Budget
from deap_hpo.search.rehearsal import rehearse
from deap_hpo.search.scoring import Scoring
from deap_hpo.trials import Probe, Resolution, Result

EPOCHS = 100


class Simulated:
    """Models that take a known time to compile and to train, on a made-up clock."""

    def __init__(self, compiling, an_epoch, fault=None):
        self.compiling, self.an_epoch, self.fault, self.spent = compiling, an_epoch, fault, 0

    def start(self):
        return lambda task: iter([self.build(task) if isinstance(task, Probe) else self.train(task)])

    def build(self, probe):
        hp = dh.HyperParameters(probe.genome, space=probe.space, seed=probe.seed)
        units = hp.Int("units", 1, 1000)
        if hp.Choice("rule", ["sgd", "adam"]) == "sgd":
            hp.Float("rate", 1e-4, 1, sampling="log")
        return Resolution(hp.values, hp.declared, units, f"{units} is too wide" if units > 500 else None)

    def train(self, job):
        if self.fault:
            raise self.fault
        fitting = (job.seconds_left - self.compiling) // self.an_epoch if job.seconds_left else EPOCHS
        done = min(max(int(fitting), 1), len(job.epochs))
        self.spent += (seconds := self.compiling + done * self.an_epoch)
        return Result({"score": [1.0] * done}, seconds=seconds, finished=done == EPOCHS)


def rehearsed(problem):
    return rehearse(open_executor(problem, workers=0), Scoring(), EPOCHS, 0, [], {})


@pytest.mark.parametrize(("compiling", "an_epoch"), [(1, 0.01), (2, 0.5), (8, 0.05), (3, 10), (2, 200)])
def test_a_short_timing_tells_compiling_from_training(compiling, an_epoch):
    problem = Simulated(compiling, an_epoch)
    seconds = rehearsed(problem).training_seconds
    assert seconds == pytest.approx([compiling + EPOCHS * an_epoch] * len(seconds), rel=0.02)
    assert seconds and problem.spent <= max(100, compiling + an_epoch)


def test_the_forecast_shows_space_unbuildable_share_sizes_and_time():
    found = rehearsed(Simulated(0, 0.6))
    text = " ".join(forecast(found, Budget(trials=30), 1, EPOCHS).split())
    built = [build.parameters for build in found.builds if not build.error]
    assert "units 1 to 1,000 rule sgd, adam rate 0.0001 to 1, log scale (active in" in text
    assert f"{1 - len(built) / 30:.0%} of 30 random models; most often:" in text and "is too wide" in text
    assert f"{min(built)} to {max(built)} parameters" in text and 8 < len(built) < 22
    assert "for 30 trials on 1 worker" in text and "about 30m" in text
    assert "for 40 trials" in forecast(found, Budget(generations=4), 10, EPOCHS)
    assert "about 10 full trainings" in forecast(found, Budget(seconds=650), 1, EPOCHS)


def test_models_that_build_but_do_not_train_are_reported():
    found = rehearsed(Simulated(0, 1, ValueError("wrong shape")))
    assert "3 of 3 short trainings: ValueError: wrong shape" in forecast(found, Budget(5), 1, EPOCHS)


@pytest.mark.slow
def test_the_command_writes_no_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as exited:
        main(["check", "digits", "--epochs", "2", "--workers", "0", "--set", "max_parameters=15000"])
    text = capsys.readouterr().out
    assert exited.value.code == 0 and not list(tmp_path.iterdir())
    assert all(words in text for words in ("activation", "max_parameters is 15,000", "The search"))
