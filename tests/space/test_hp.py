import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deap_hpo.errors import InputError
from deap_hpo.space.hp import HyperParameters
from deap_hpo.space.parameters import Choice, Float, Int
from deap_hpo.training.declarations import declarations_of


def declare(hp):
    hp.Choice("kind", ["dense", "convolution"])
    with hp.name_scope("block"):
        for layer in range(hp.Int("depth", 1, 3)):
            hp.Float(f"rate_{layer}", 0.01, 0.5, sampling="log")
    with hp.conditional_scope("kind", "convolution"):
        hp.Boolean("pool")
        hp.Int("window", 2, 8, step=2, parent_name="pool", parent_values=[True])
    return hp


def test_without_a_seed_parameters_take_their_defaults():
    hp = HyperParameters()
    assert (hp.Int("a", 2, 9), hp.Float("b", 0, 1, default=0.5), hp.Boolean("c"), hp.Fixed("d", "x")) == (
        2,
        0.5,
        False,
        "x",
    )


def test_an_inactive_scope_runs_but_gives_no_values():
    hp = declare(HyperParameters({"kind": "dense", "pool": True, "window": 4}))
    assert list(hp.values) == ["kind", "block/depth", "block/rate_0"]
    assert {"pool", "window"} <= hp.declared.keys() and "pool" not in hp and not hp.is_active("window")
    with pytest.raises(ValueError, match="inactive"):
        hp.get("pool")
    with pytest.raises(KeyError):
        hp["missing"]


def test_a_repeated_declaration_returns_the_first_value():
    hp = HyperParameters(seed=3)
    assert hp.Int("units", 1, 100) == hp.Int("units", 200, 300) == hp["units"]
    assert hp.declared == {"units": Int(1, 100)}


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 2**31))
def test_a_drawn_configuration_is_legal_and_rebuilds_itself(seed):
    drawn = declare(HyperParameters(seed=seed))
    assert all(value in drawn.declared[name] for name, value in drawn.values.items())
    assert declare(HyperParameters(drawn.values)).values == drawn.values


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 2**31))
def test_adopting_declarations_is_like_making_them(seed):
    original, adopter = declare(HyperParameters(seed=seed)), HyperParameters(seed=seed)
    adopter.adopt(declarations_of(original))
    assert (adopter.values, adopter.declared) == (original.values, original.declared)


def test_a_space_declared_beforehand_keeps_its_ranges_even_where_inactive():
    hp = HyperParameters({"kind": "dense"})
    hp.adopt(
        declarations_of(
            {"kind": Choice(["dense", "convolution"]), "pool": Choice([True], when={"kind": "convolution"})}
        )
    )
    assert declare(hp).declared["pool"] == Choice([True]) and "pool" not in hp


def test_a_copy_keeps_values_and_searches_nothing_new():
    hp = HyperParameters({"a": 5, "b": 7}, seed=0)
    hp.Int("a", 1, 9)
    twin = hp.copy()
    assert (twin.Int("a", 1, 9), twin.Int("b", 1, 9)) == (5, 1) and hp.values == {"a": 5}


def test_overrides_replace_ranges():
    hp = HyperParameters(overrides={"rate_*": {"low": 0.2}}, seed=0)
    assert hp.Float("rate_1", 0, 0.3) >= 0.2 and hp.declared["rate_1"] == Float(0.2, 0.3)


def test_reverse_log_keeps_its_range():
    hp = HyperParameters()
    hp.Float("momentum", 0.5, 0.99, step=2, sampling="reverse_log")
    assert hp.declared["momentum"] == Float(0.5, 0.99)


def test_an_empty_range_spoils_one_model_but_an_unknown_parent_spoils_all():
    with pytest.raises(ValueError, match="'units'") as raised:
        HyperParameters().Int("units", 5, 2)
    assert not isinstance(raised.value, InputError)
    with pytest.raises(InputError, match="declared before"):
        HyperParameters().Int("units", 1, 2, parent_name="kind", parent_values=["dense"])
