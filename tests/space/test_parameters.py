import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import deap_hpo as dh
from deap_hpo.space.encodings import ENCODINGS, RealEncoding
from deap_hpo.space.overrides import overridden
from deap_hpo.space.space import Space

spans = st.integers(0, 300)
parameters = st.one_of(
    st.builds(
        lambda low, span, step: dh.Int(low, low + span, step=step),
        st.integers(-50, 50),
        spans,
        st.integers(1, 7),
    ),
    st.builds(
        lambda low, span, step: dh.Int(low, low + span, True, step),
        st.integers(1, 50),
        spans,
        st.integers(1, 3),
    ),
    st.builds(lambda low, span: dh.Float(low, low + span), st.floats(-1e3, 1e3), spans),
    st.builds(lambda low, span: dh.Float(low / 10, (low + span) / 10, step=0.1), st.integers(-50, 50), spans),
    st.builds(
        lambda low, step: dh.Float(10.0**low, 1, True, step),
        st.integers(-9, 0),
        st.sampled_from([None, 2, 10]),
    ),
    st.builds(dh.Choice, st.lists(st.sampled_from(["a", "b", 0, 1, True, 1.5, None, (1, 2)]), min_size=1)),
)
seeded = settings(derandomize=True, deadline=None, max_examples=150)


@seeded
@given(parameters, st.floats(0, 1))
def test_every_position_gives_a_legal_value_that_survives_the_way_back(parameter, position):
    value = parameter.at(position)
    assert value in parameter
    again = parameter.at(parameter.position(value))
    assert type(again) is type(value)
    assert again == value if parameter.size else math.isclose(again, value, rel_tol=1e-9, abs_tol=1e-9)


@seeded
@given(st.lists(parameters, min_size=1, max_size=4), st.sampled_from(list(ENCODINGS)), st.integers(0, 99))
def test_repair_makes_any_genes_legal_and_leaves_legal_ones_alone(kinds, encoding_name, seed):
    space = Space({f"p{number}": parameter for number, parameter in enumerate(kinds)})
    encoding, rng = ENCODINGS[encoding_name](space), random.Random(seed)
    individual = encoding.encode(space.sample(rng))
    legal, genome = list(individual), individual.genome()
    assert all(encoding.encode(genome).genome()[name] == genome[name] for name in space if space[name].size)
    encoding.repair(individual)
    assert individual == pytest.approx(legal)
    individual[:] = [rng.uniform(-500, 500) for _ in individual]
    encoding.repair(individual)
    assert all(value in space[name] for name, value in individual.genome().items())


@pytest.mark.parametrize(
    ("parameter", "values"),
    [
        (dh.Int(1, 4), [1, 2, 3, 4]),
        (dh.Int(0, 10, step=4), [0, 4, 8]),
        (dh.Int(2, 32, log=True, step=2), [2, 4, 8, 16, 32]),
        (dh.Float(0, 0.3, step=0.1), [0, 0.1, 0.2, 0.3]),
        (dh.Float(1e-3, 0.1, log=True, step=10), [0.001, 0.01, 0.1]),
    ],
)
def test_bins_are_equal_and_include_the_top_value(parameter, values):
    positions = [(index + 0.5) / (10 * len(values)) for index in range(10 * len(values))]
    assert [parameter.at(position) for position in positions] == [v for v in values for _ in range(10)]
    assert (parameter.size, parameter.at(1)) == (len(values), values[-1])


def test_a_log_scale_has_its_middle_at_the_geometric_mean():
    assert dh.Float(1e-4, 1, log=True).at(0.5) == 0.01
    assert dh.Int(10, 1000, log=True).at(0.5) == pytest.approx(100, abs=3)


def test_beyond_the_range_sizes_stay_positive_and_categories_wrap():
    encoding = RealEncoding(Space({"units": dh.Int(1, 10), "rule": dh.Choice(list("abcd"))}), bounded=False)
    assert encoding.decode([1.55, 1.3]) == {"units": 16, "rule": "b"}
    assert encoding.decode([-3, -0.1]) == {"units": 1, "rule": "d"}


@pytest.mark.parametrize("encoding", ENCODINGS.values())
def test_genes_keep_their_meaning_when_the_space_grows(encoding):
    small = Space({"units": dh.Int(5, 8), "rule": dh.Choice(list("ab"))})
    large = small.grown({"units": dh.Int(1, 40), "extra": dh.Int(0, 9)})
    individual = encoding(small).encode({"units": 7, "rule": "b"})
    individual.found = {"extra": 4}
    encoding(large).adopt(individual)
    assert individual.genome() == {"units": 7, "rule": "b", "extra": 4}


def test_a_parameter_is_inactive_when_its_parent_is():
    space = Space.checked(
        {"a": dh.Int(0, 1), "b": dh.Int(0, 1, when={"a": 1}), "c": dh.Int(0, 1, when={"b": [0, 1]})}
    )
    assert space.active({"a": 0, "b": 1, "c": 1}) == {"a": 0}
    assert space.active({"a": 1, "b": 1, "c": 1}) == {"a": 1, "b": 1, "c": 1}
    assert Space.from_description(space.describe()) == space


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: dh.Int(5, 1), "above high"),
        (lambda: dh.Int(32, 512, 32), "Did you mean step=32"),
        (lambda: dh.Int(0.5, 3), "whole number"),
        (lambda: dh.Float(0, 1, log=True), "log scale"),
        (lambda: dh.Float(0, math.inf), "finite"),
        (lambda: dh.Float(0, 1, step=0), "step"),
        (lambda: dh.Choice([]), "at least one"),
        (lambda: dh.Choice("abc"), "list of values"),
        (lambda: dh.Choice([print]), "JSON"),
        (lambda: Space.checked({"x": (0, 1)}), "dh.Float"),
        (lambda: Space.checked({"x": dh.Int(0, 1, when={"y": 1})}), "must come before"),
        (lambda: overridden("units", dh.Int(1, 9), {"units": {"hihg": 3}}), "Did you mean 'high'"),
        (lambda: overridden("rule", dh.Choice(["adam"]), {"rule": ["adan"]}), "Did you mean 'adam'"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(dh.InputError, match=message):
        make()
