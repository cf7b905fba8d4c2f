import json
import math
import operator
import pickle
import random
from functools import partial

import numpy as np
import pytest
from deap import gp

import deap_hpo as dh
from deap_hpo.space.space import Space


def untyped():
    pset = gp.PrimitiveSet("formula", 2)
    pset.renameArguments(ARG0="x")
    for function in (operator.add, operator.mul):
        pset.addPrimitive(function, 2)
    pset.addPrimitive(math.atan, 1)
    pset.addTerminal(math.pi, name="pi")
    pset.addTerminal(-1)
    pset.addEphemeralConstant("real", partial(np.random.uniform, -1e-5, 1e-5))
    return pset


def pick(condition, one, other):
    return one if condition else other


def typed():
    """No terminal is a bool, no primitive gives text, `lt` has two signatures, and a bool is an int."""
    pset = gp.PrimitiveSetTyped("rule", [float, int], float)
    pset.addPrimitive(pick, [bool, float, float], float)
    pset.addPrimitive(operator.lt, [float, float], bool)
    pset.addPrimitive(operator.lt, [int, int], bool)
    pset.addPrimitive(len, [str], int)
    pset.addPrimitive(float, [], float, name="zero")
    pset.addTerminal("a, (b) 'c'", str)
    pset.addEphemeralConstant("word", partial(random.choice, ['"', "\\", "{0}", ""]), str)
    pset.addEphemeralConstant("whole", partial(random.randint, -3, 3), int)
    return pset


@pytest.mark.parametrize("make", [untyped, typed])
def test_random_trees_keep_their_limits_read_back_and_compute_what_deap_does(make):
    pset, rng = make(), random.Random(0)
    tree = dh.Tree(pset, max_depth=4, max_size=15)
    texts = {tree.sample(rng) for _ in range(200)}
    assert len(texts) > 30
    for text in texts:
        nodes = tree.parse(text)
        assert str(nodes) == text and nodes.height <= 4 and len(nodes) <= 15
        assert tree.compile(text)(0.3, 2) == gp.compile(text, pset)(0.3, 2)


@pytest.mark.parametrize("make", [untyped, typed])
def test_a_stored_tree_draws_the_same_values_without_any_code(make):
    random.seed(1)
    state = random.getstate()
    space = Space({"f": dh.Tree(make(), max_depth=5)})
    assert random.getstate() == state
    stored = Space.from_description(json.loads(json.dumps(space.describe())))
    assert stored == space and stored["f"] == dh.Tree(make(), max_depth=5)
    assert all(stored.sample(random.Random(n)) == space.sample(random.Random(n)) for n in range(30))
    with pytest.raises(dh.InputError, match="has no code"):
        stored["f"].compile(stored["f"].sample(random.Random(0)))


def test_a_compiled_tree_takes_its_arguments_by_place_or_name():
    function = dh.Tree(untyped()).compile("add(x, mul(ARG1, pi))")
    assert function(1, 2) == function(1, ARG1=2) == 1 + 2 * math.pi
    with pytest.raises(TypeError, match="x, ARG1"):
        function(1)


def test_text_is_never_executed(tmp_path):
    tree, witness = dh.Tree(untyped()), tmp_path / "witness"
    for code in (f"__import__('pathlib').Path('{witness}').touch()", f"open('{witness}','w')"):
        for text in (code, f"add(x, {code})", f"x;{code}", f"add(x, f'{{{code}}}')"):
            with pytest.raises(dh.InputError, match="not a tree"):
                tree.compile(text)
    assert not witness.exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "ends too early"),
        ("add(x, x", "ends too early"),
        ("add(x x)", "out of place"),
        ("x, x", "out of place"),
        ("add(x)", "another number"),
        ("add(x, y)", "no terminal 'y'"),
        ("x.real", "no terminal"),
        ("1e999", "no terminal"),
        ("x(x)", "no primitive"),
        (None, "written as text"),
        pytest.param("atan(" * 13 + "x" + ")" * 13, "depth 13 with 14 nodes", id="over its own limit"),
        pytest.param("atan(" * 30_000, "more than 80 deep", id="deep"),
        pytest.param("x" * 10**6, "at most 200,000 characters", id="long"),
    ],
)
def test_bad_text_is_refused_with_its_cause(text, cause):
    tree = dh.Tree(untyped())
    assert text not in tree
    with pytest.raises(dh.InputError, match=cause):
        tree.parse(text)


def test_types_are_checked():
    tree = dh.Tree(typed())
    assert "pick(lt(lt(1, 2), ARG1), ARG0, zero())" in tree
    assert "pick(lt(ARG0, ARG1), ARG0, ARG0)" not in tree
    assert "lt(1, 2)" not in tree


def test_unusable_sets_and_limits_are_refused():
    unnamed, with_adf = untyped(), untyped()
    unnamed.addTerminal((3, 3))
    with_adf.addADF(gp.PrimitiveSet("helper", 1))
    stored = dh.Tree(untyped()).describe()["pset"]
    for arguments, cause in [
        ({"pset": "add"}, "takes a deap.gp"),
        ({"pset": gp.PrimitiveSetTyped("empty", [int], float)}, "can return float"),
        ({"pset": unnamed}, "with a name"),
        ({"pset": with_adf}, "automatically defined"),
        ({"pset": {}}, "not the description"),
        ({"pset": stored | {"nodes": [{"symbol": "{0.x}", "returns": "object"}]}}, "no space, comma"),
        ({"max_depth": 81}, "from 0 to 80"),
        ({"max_size": 0}, "from 1 to 5000"),
        ({"initial_depth": 3}, "a pair"),
        ({"initial_depth": (3, 1)}, "from 3 to 80"),
    ]:
        with pytest.raises(dh.InputError, match=cause):
            dh.Tree(**{"pset": untyped()} | arguments)


def test_what_a_build_declares_travels_without_the_users_code():
    hp = dh.HyperParameters(seed=0)
    text = hp.Tree("f", typed())
    sent = pickle.dumps(hp.declared)
    assert __name__.encode() not in sent and b"_operator" not in sent
    assert text in pickle.loads(sent)["f"]


def test_hp_gives_a_trees_gene_its_default_or_its_override():
    assert dh.HyperParameters({"f": "atan(x)"}).Tree("f", untyped(), default="x") == "atan(x)"
    assert dh.HyperParameters().Tree("f", untyped(), default="x") == "x"
    assert dh.HyperParameters().Tree("f", untyped()) in dh.Tree(untyped())
    assert dh.HyperParameters(overrides={"f": "pi"}, seed=0).Tree("f", untyped()) == "pi"
    assert "(" not in dh.HyperParameters(overrides={"f": {"max_depth": 0}}, seed=0).Tree("f", untyped())
