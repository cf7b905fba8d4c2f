import math
from functools import cache
from statistics import median

import pytest

import deap_hpo as dh
from deap_hpo.strategies import STRATEGIES

SPACE = {
    f"{name}{copy}": parameter
    for copy in (1, 2)
    for name, parameter in {
        "x": dh.Float(-5, 5),
        "rate": dh.Float(1e-5, 1, log=True),
        "n": dh.Int(0, 40),
        "kind": dh.Choice(list("abcde")),
    }.items()
}
SHAPES = {
    "bowl": lambda a, b, c: a**2 + b**2 + c**2,
    "ripples": lambda *axes: sum(v**2 + 0.3 * (1 - math.cos(6 * v)) for v in axes),
    "valley": lambda a, b, c: 4 * (a - b) ** 2 + (b + c) ** 2 + abs(c),
}


def off_centre(shape, config):
    return sum(
        SHAPES[shape](
            (config[f"x{i}"] - 3.1) / 2.5,
            (math.log10(config[f"rate{i}"]) + 3.8) / 1.25,
            (config[f"n{i}"] - 9) / 10,
        )
        + {"a": 0.6, "b": 0, "c": 1, "d": 0.4, "e": 0.8}[config[f"kind{i}"]]
        for i in (1, 2)
    )


@cache
def median_best(strategy, shape):
    bests = []
    for seed in range(10):
        search = dh.Search(SPACE, strategy, seed=seed, trials=300)
        while job := search.ask():
            search.tell(job, off_centre(shape, job.config))
        bests.append(search.best.score)
    return median(bests)


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("strategy", [name for name in STRATEGIES if name != "random"])
def test_beats_random_search_at_300_evaluations(strategy, shape):
    assert median_best(strategy, shape) < median_best("random", shape)


def test_nsga2_finds_the_front_of_zdt1():
    def zdt1(config):
        g = 1 + 9 * (config["b"] + config["c"]) / 2
        return config["a"], g * (1 - math.sqrt(config["a"] / g))

    run = dh.minimize(zdt1, dict.fromkeys("abc", dh.Float(0, 1)), strategy="nsga2", trials=800, workers=0)
    front = [trial.fitness for trial in run.pareto]
    for tenth in range(11):  # the true front is f2 = 1 - sqrt(f1)
        assert min(math.dist(point, (tenth / 10, 1 - math.sqrt(tenth / 10))) for point in front) < 0.03
