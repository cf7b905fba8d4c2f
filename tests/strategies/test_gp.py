import operator
import random
import subprocess
import sys
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
from deap import gp

import deap_hpo as dh
from deap_hpo.api.options import as_strategy
from deap_hpo.operators.trees import best_distinct, count_nodes, double_tournament, nudge_constant
from deap_hpo.space.individual import FAILED, Cost
from deap_hpo.space.space import Space
from deap_hpo.space.trees.encoding import TreeEncoding
from deap_hpo.strategies import GP, STRATEGIES
from deap_hpo.testing import HpProblem, story

X = np.linspace(-1, 1, 20)


def arithmetic():
    pset = gp.PrimitiveSet("formula", 1)
    pset.renameArguments(ARG0="x")
    for function in (operator.add, operator.sub, operator.mul):
        pset.addPrimitive(function, 2)
    pset.addPrimitive(np.sin, 1)
    pset.addEphemeralConstant("real", partial(random.uniform, -2, 2))
    return pset


def piecewise():
    pset = gp.PrimitiveSetTyped("piecewise", [float], float)
    pset.addPrimitive(np.where, [bool, float, float], float)
    pset.addPrimitive(operator.lt, [float, float], bool)
    pset.addPrimitive(operator.mul, [float, float], float)
    pset.addPrimitive(operator.pow, [float, int], float)
    pset.addEphemeralConstant("power", partial(random.randint, 1, 3), int)
    pset.addEphemeralConstant("real", partial(random.uniform, -2, 2), float)
    return pset


FORMULA = dh.Tree(arithmetic())


def misfit(config, tree=FORMULA):
    return np.mean((config.get("scale", 1) * tree.compile(config["f"])(X) - (X**3 + X**2 + X)) ** 2)


def minimize(function=misfit, space=None, **search):
    return dh.minimize(function, space or {"f": FORMULA}, **{"strategy": "gp", "workers": 0} | search)


def scored(*pairs):
    encoding = TreeEncoding(Space({"f": FORMULA}))
    individuals = [encoding.encode({"f": text}) for text, _ in pairs]
    for individual, (_, costs) in zip(individuals, pairs, strict=True):
        individual.fitness = Cost(np.atleast_1d(costs).tolist())
    return individuals


@pytest.mark.parametrize("seed", range(3))
def test_kozas_quartic_is_recovered(seed):
    pset = gp.PrimitiveSet("formula", 1)
    for function, arity in [(operator.add, 2), (operator.sub, 2), (operator.mul, 2), (operator.neg, 1)]:
        pset.addPrimitive(function, arity)
    pset.addPrimitive(np.sin, 1)
    pset.addPrimitive(np.cos, 1)
    pset.addEphemeralConstant("c", partial(random.randint, -1, 1))
    tree, error = dh.Tree(pset), 1
    search = dh.Search({"f": tree}, "gp", seed=seed, trials=3000)
    while error > 1e-20 and (job := search.ask()):
        error = np.mean((tree.compile(job.config["f"])(X) - (X**4 + X**3 + X**2 + X)) ** 2)
        search.tell(job, error)
    assert gp.compile(search.best.config["f"], pset)(7) == pytest.approx(7**4 + 7**3 + 7**2 + 7)


def test_numbers_and_choices_evolve_beside_a_tree():
    def cost(config):
        return len(FORMULA.parse(config["f"])) + abs(np.log10(config["rate"]) + 3) + (config["rule"] != "c")

    space = {"rate": dh.Float(1e-5, 1, log=True), "f": FORMULA, "rule": dh.Choice(list("abcdef"))}
    assert minimize(cost, space, trials=300).best.score < 1.1


def test_a_reward_for_size_cannot_break_the_limits():
    tree = dh.Tree(piecewise(), max_depth=5, max_size=25)
    run = minimize(lambda config: -len(config["f"]), {"f": tree}, trials=400)
    trees = [tree.parse(trial.config["f"]) for trial in run.trials]
    assert (max(each.height for each in trees), max(map(len, trees))) == (5, 25)


def test_trees_shrink_when_size_buys_nothing():
    run = minimize(lambda config: 0, trials=250)
    sizes = [
        [len(FORMULA.parse(run.trials[n].config["f"])) for n in each.members] for each in run.generations
    ]
    assert np.mean(sizes[-1]) < np.mean(sizes[0]) / 2


def test_the_double_tournament_favours_the_smaller_of_equals():
    random.seed(0)
    chosen = double_tournament(scored(("x", 1), ("sin(x)", 1)), 2000)
    assert np.mean([count_nodes(each) == 1 for each in chosen]) == pytest.approx(0.25 + 0.5 * 0.7, abs=0.03)


def test_survivors_are_distinct_in_fitness_before_any_repeat_or_failure():
    padded, plain, worse, failed = group = scored(("sin(x)", 1), ("x", 1), ("0.5", 2), ("1.5", FAILED))
    assert best_distinct(group, 4) == [plain, worse, padded, failed]
    accurate, _, small = group = scored(("x", (1, 8)), ("0.5", (2, 9)), ("1.5", (3, 1)))
    assert best_distinct(group, 2) == [accurate, small]


def test_a_nudged_constant_stays_near_and_in_range():
    random.seed(0)
    values = [nudge_constant(FORMULA.parse("add(x, 1.5)"))[0][2].value for _ in range(200)]
    assert min(values) < 1.5 < max(values) <= 2 and np.median(np.abs(np.array(values) - 1.5)) < 0.1


@pytest.mark.parametrize(
    "settings",
    [
        {"mate": "cxOnePoint", "mutation": 0},
        {"mate": {"function": "cxOnePointLeafBiased", "termpb": 0.1}, "mutation": 0},
        {"mutate": "mutUniform"},
        {"mutate": "deap.gp:mutNodeReplacement"},
        {"mutate": gp.mutInsert},
        {"mutate": "mutShrink"},
        {"mutate": {"function": "mutEphemeral", "mode": "all"}},
        {"mutate": partial(gp.mutUniform, expr=partial(gp.genFull, min_=0, max_=2), pset=arithmetic())},
    ],
)
def test_deaps_own_operators_breed_new_trees(settings):
    alone = {"crossover": 0, "mutation": 1} if "mutate" in settings else {}
    run = minimize(strategy=GP(population=12, generations=3, **settings | alone))
    assert any(trial.generation for trial in run.trials)
    assert all(trial.status == "complete" and trial.config["f"] in FORMULA for trial in run.trials)


def test_a_mistyped_operator_is_refused_with_the_nearest():
    with pytest.raises(dh.InputError, match="Did you mean 'mutShrink'"):
        GP(mutate="mutShrnk")
    with pytest.raises(dh.InputError, match="'mode'"):
        GP(mutate="mutEphemeral")


@pytest.mark.parametrize("strategy", sorted(STRATEGIES.keys() - {"gp", "auto", "random"}))
def test_a_strategy_on_vectors_points_to_gp_before_any_trial(strategy):
    tried = []
    with pytest.raises(dh.InputError, match=r'^The space holds a Tree.*use the strategy "gp"'):
        HpProblem(lambda hp: len(hp.Tree("f", FORMULA))).search(strategy=strategy, on_trial=tried.append)
    assert not tried


def test_gp_is_the_default_for_a_space_with_a_tree():
    assert isinstance(as_strategy(None, space={"f": FORMULA}), GP)


def test_a_small_set_of_trees_is_spent():
    pset = gp.PrimitiveSet("chain", 1)
    pset.addPrimitive(abs, 1)
    run = minimize(lambda config: len(config["f"]), {"f": dh.Tree(pset, 5, initial_depth=(0, 4))}, trials=50)
    assert (len(run.trials), run.stop_reason) == (6, "space exhausted")


def test_a_search_starts_from_a_given_tree_or_an_earlier_run():
    first = minimize(trials=5, start_from=[{"f": "add( x,mul(x, add(x, mul(x,x))))"}])
    assert first.best.config == {"f": "add(x, mul(x, add(x, mul(x, x))))"}
    assert minimize(trials=1, start_from=first).best.config == first.best.config
    with pytest.raises(dh.InputError, match="No value of the run"):
        minimize(len, {"f": dh.Tree(piecewise())}, trials=1, start_from=first)
    with pytest.raises(dh.InputError, match="outside the space"):
        minimize(start_from=[{"f": "cos(x)"}])


class Killed(BaseException):
    pass


def test_a_run_resumes_from_its_stored_space_after_a_kill_at_every_evaluation(tmp_path):
    def build(hp):
        tree = dh.Tree(piecewise())
        config = {"f": hp.Tree("f", tree), "scale": hp.Float("scale", 0, 2)}
        if config["scale"] > 1.8:  # rare, so the space grows by a tree during the run
            return misfit({"f": hp.Tree("g", FORMULA)})
        return misfit(config, tree)

    def kill(trial):
        raise Killed

    search = partial(HpProblem(build).search, strategy=GP(population=5), trials=20, seed=0)
    for _ in range(21):
        with suppress(Killed):
            search(out=tmp_path, on_trial=kill)
    stored = dh.load(tmp_path)
    assert story(stored) == story(search())
    assert stored.space["g"] == FORMULA


@pytest.mark.slow
def test_a_typed_search_is_the_same_in_another_process_with_workers(tmp_path):
    script = f"""
import runpy, deap_hpo as dh
tree = dh.Tree(runpy.run_path({__file__!r})["piecewise"]())
cost = lambda config: float(tree.compile(config["f"])(0.7) - 3) ** 2
dh.minimize(cost, dict(f=tree), strategy="gp", trials=80, workers=1, out={str(tmp_path)!r})
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    tree = dh.Tree(piecewise())
    here = minimize(lambda config: float(tree.compile(config["f"])(0.7) - 3) ** 2, {"f": tree}, trials=80)
    assert story(dh.load(tmp_path)) == story(here)
