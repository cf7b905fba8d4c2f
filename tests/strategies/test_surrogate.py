import numpy as np
import pytest
from scipy.optimize import approx_fprime

import deap_hpo as dh
from deap_hpo.space.encodings import RealEncoding
from deap_hpo.space.space import Space
from deap_hpo.strategies import Situation
from deap_hpo.strategies.surrogate import Curves, Genes
from deap_hpo.strategies.surrogate.process import GaussianProcess
from deap_hpo.trials import Trial

LINE = RealEncoding(Space({"x": dh.Float(0, 1)}))


@pytest.fixture
def model():
    features = np.random.default_rng(0).random((30, 3))
    return GaussianProcess(features, np.array([0, 1, 1]), np.sin(6 * features[:, 0]))


def test_the_gradient_is_that_of_the_posterior(model):
    at = np.array([0.3, -0.5, 0.2, 0.1])
    numeric = approx_fprime(at, lambda point: model._surprise(point)[0], 1e-6)
    assert model._surprise(at)[1] == pytest.approx(numeric, abs=1e-3)


def test_a_process_finds_the_feature_that_matters(model):
    features = np.random.default_rng(1).random((20, 3))
    assert model.predict(features)[0] == pytest.approx(np.sin(6 * features[:, 0]), abs=0.15)


def test_a_pending_job_lowers_the_doubt_near_it_and_not_the_mean(model):
    far = np.array([[1.5, 0.5, 0.5]])
    mean, deviation = model.predict(far)
    model.expect(far)
    assert model.predict(far)[0] == pytest.approx(mean) and model.predict(far)[1] < deviation / 3


def test_it_is_learnt_which_gene_switches_another_on():
    space = Space({"x": dh.Float(0, 1), "layers": dh.Int(1, 4), "units_3": dh.Float(0, 1)})
    configs = [
        {"x": n / 12, "layers": n % 4 + 1} | ({"units_3": 0.5} if n % 4 > 1 else {}) for n in range(12)
    ]
    trials = [Trial(number, config, "complete") for number, config in enumerate(configs)]
    genes = Genes(Situation(RealEncoding(space), trials, [], 1))
    rows = genes.snapped(np.random.default_rng(0).random((50, 3)))
    assert (np.isnan(genes.masked(rows)[:, 2]) == (rows[:, 1] < 0.5)).all()


def forecast(curves):
    trials = [
        Trial(n, {"x": 0}, "complete" if len(c) == 27 else "stopped", min(c), (min(c),), curve=c)
        for n, c in enumerate(curves)
    ]
    return Curves(Situation(LINE, trials, [], 27))


def test_of_two_level_trainings_the_one_still_improving_is_forecast_to_win():
    curves = forecast([[0.5] * 9, list(np.linspace(1, 0.5, 9)), [0.7] * 9])
    assert curves.mean.argsort().tolist() == [1, 0, 2]


def test_forecasts_are_surer_where_early_scores_have_told():
    rng = np.random.default_rng(0)
    starts = rng.random(40)

    def doubt(ends):
        complete = [[1 + start] * 9 + [end] * 18 for start, end in zip(starts, ends, strict=True)]
        return forecast([*complete, [1.5] * 9]).deviation[-1]

    assert doubt(starts) < doubt(rng.permutation(starts)) / 1.5
