import pytest
from deap import tools

import deap_hpo as dh
from deap_hpo.strategies import ES, GA, create
from deap_hpo.testing import SPACE, bowl, story


def search(strategy):
    return dh.minimize(bowl, SPACE, strategy=strategy, trials=60, workers=0)


@pytest.mark.parametrize(
    ("encoding", "alias", "function", "arguments"),
    [
        ("binary", "mate", tools.cxTwoPoint, {}),
        ("binary", "mutate", tools.mutFlipBit, {"indpb": 0.1}),
        ("integer", "mate", tools.cxUniform, {"indpb": 0.5}),
        ("integer", "mutate", tools.mutGaussian, {"mu": 0, "sigma": 2, "indpb": 0.5}),
        ("real", "mate", tools.cxSimulatedBinaryBounded, {"eta": 10, "low": 0, "up": 1}),
        ("real", "mutate", tools.mutPolynomialBounded, {"eta": 10, "low": 0, "up": 1, "indpb": 0.3}),
        ("real", "select", tools.selBest, {}),
        ("real", "select", tools.selTournament, {"tournsize": 2}),
    ],
)
def test_stock_operators_work_by_object_and_by_name(encoding, alias, function, arguments):
    ga = GA(population=9, encoding=encoding)
    ga.toolbox.register(alias, function, **arguments)
    run = search(ga)
    assert all(value in SPACE[name] for trial in run.trials for name, value in trial.config.items())
    assert story(run) != story(search(GA(population=9, encoding=encoding)))
    named = GA(population=9, encoding=encoding, **{alias: {"function": function.__name__, **arguments}})
    assert story(run) == story(search(named))


def test_deaps_roulette_does_not_pick_the_worst():
    assert story(search(GA(select=tools.selRoulette))) == story(search(GA(select="roulette")))


def test_an_alias_that_nothing_would_call_is_refused():
    with pytest.raises(dh.InputError, match="Did you mean 'mutate'"):
        GA().toolbox.register("mutation", tools.mutFlipBit, indpb=0.1)


def test_by_default_a_gene_is_an_index_where_there_are_steps_and_else_a_position():
    seen = []
    search(
        GA(mutation=1, mutate=lambda individual: seen.append(tuple(map(type, individual))) or (individual,))
    )
    assert set(seen) == {(float, float, int, int, int, int)}


def test_an_operator_keeps_the_sigma_that_it_was_given():
    run = search(ES(population=5, mutate={"function": "mutGaussian", "mu": 0, "sigma": 1e-6, "indpb": 1}))
    steps = [trial.config["x"] for trial in run.trials if trial.generation == 1]
    assert 0 < max(steps) - min(steps) < 1e-3


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("cmaes", {}, "Did you mean 'cma-es'"),
        ("ga", {"populaton": 4}, "Did you mean 'population'"),
        ("ga", {"encoding": "binery"}, "Did you mean 'binary'"),
        ("ga", {"mutation": 2}, "mutation = 2"),
        ("ga", {"mate": "cxTwoPiont"}, "Did you mean 'cxTwoPoint'"),
        ("ga", {"mate": "deap.tools:cxTwoPiont"}, "Did you mean 'cxTwoPoint'"),
        ("ga", {"mate": "no_such_module:mate"}, "Cannot import"),
        ("ga", {"select": "selTournament"}, "needs a value for: tournsize"),
        ("ga", {"select": {"function": "tournament", "sise": 2}}, "Did you mean 'size'"),
        ("ga", {"mutate": "creep"}, "encoding = 'integer'"),
        ("ga", {"mutate": lambda individual: None}, "returns them in a tuple"),
        (
            "ga",
            {"encoding": "integer", "mutate": {"function": "creep", "scale": {"widht": 2}}},
            "mean 'width'",
        ),
        ("es", {"deviations": {"widht": 2}}, "Did you mean 'width'"),
        ("de", {"population": 3}, "population = 3"),
        ("sso", {"thresholds": [0.5, 0.2, 0.9]}, "cumulative"),
    ],
)
def test_mistakes_are_refused_before_any_trial(name, settings, message):
    evaluated = []
    with pytest.raises(dh.InputError, match=message):
        dh.minimize(evaluated.append, SPACE, strategy=create(name, **settings), workers=0)
    assert not evaluated
