import random
from collections import Counter

import numpy as np
import pytest

import deap_hpo as dh
from deap_hpo import operators
from deap_hpo.space.encodings import BinaryEncoding, IntegerEncoding, RealEncoding
from deap_hpo.space.individual import FAILED, Cost
from deap_hpo.space.space import Space


@pytest.fixture(autouse=True)
def _seed():
    random.seed(0)
    np.random.seed(0)


def scored(*costs):
    encoding = RealEncoding(Space({"x": dh.Float(0, 1)}))
    individuals = [encoding.sample() for _ in costs]
    for individual, cost in zip(individuals, costs, strict=True):
        individual.fitness = Cost([cost])
    return individuals


@pytest.mark.parametrize(
    ("encoding", "mate", "children"),
    [
        (IntegerEncoding, operators.cut_or_average, {6, 8, 9}),
        (BinaryEncoding, operators.cut_bits, {1, 5, 6, 7, 8, 9, 10, 14}),
    ],
)
def test_figure_1_of_paper_1(encoding, mate, children):
    encode = encoding(Space({"layers": dh.Int(0, 15)})).encode
    bred = (child for _ in range(200) for child in mate(encode({"layers": 6}), encode({"layers": 9})))
    assert {child.genome()["layers"] for child in bred} == children


def test_one_flipped_bit_turns_5_into_a_near_or_a_far_value():
    encode = BinaryEncoding(Space({"layers": dh.Int(0, 15)})).encode
    mutants = (operators.flip_one_bit(encode({"layers": 5}))[0] for _ in range(100))
    assert {mutant.genome()["layers"] for mutant in mutants} == {13, 1, 7, 4}


def test_creep_moves_every_gene_and_scales_the_units():
    encode = IntegerEncoding(Space({"layers": dh.Int(1, 12), "units": dh.Int(32, 128)})).encode
    mutants = [
        operators.creep(encode({"layers": 5, "units": 80}), scale={"units": 10})[0] for _ in range(200)
    ]
    assert {mutant.genome()["layers"] for mutant in mutants} == {2, 3, 4, 6, 7, 8}
    assert {mutant.genome()["units"] for mutant in mutants} == {50, 60, 70, 90, 100, 110}


@pytest.mark.parametrize(
    ("costs", "shares"),
    [
        ((1, 2, 4), (4 / 7, 2 / 7, 1 / 7)),
        ((1, 1, FAILED), (0.5, 0.5, 0)),
        ((-0.9, -0.5, 0), (6 / 11, 3 / 11, 2 / 11)),
    ],
)
def test_roulette_favours_a_low_fitness(costs, shares):
    individuals = scored(*costs)
    drawn = Counter(map(id, operators.roulette(individuals, 20_000)))
    assert [drawn[id(individual)] / 20_000 for individual in individuals] == pytest.approx(shares, abs=0.015)


def test_the_worst_of_three_wins_one_tournament_in_27():
    winners = [individual.cost for individual in operators.tournament(scored(1, 2, 3), 20_000)]
    assert winners.count(3) / 20_000 == pytest.approx(1 / 27, abs=0.005)


def test_best_and_worst():
    assert [one.cost for one in operators.best_and_worst(scored(3, 1, 5, 2, 6, 4), 4)] == [1, 2, 5, 6]


def test_mix_blends_numbers_and_only_swaps_categories():
    encode = RealEncoding(Space({"x": dh.Float(0, 10), "rule": dh.Choice(list("abcde"))})).encode
    for _ in range(50):
        one, other = operators.mix(encode({"x": 4, "rule": "a"}), encode({"x": 6, "rule": "e"}), reach=0.5)
        assert 3 <= one.genome()["x"] <= 7 and one.genome()["x"] + other.genome()["x"] == pytest.approx(10)
        assert {one.genome()["rule"], other.genome()["rule"]} == {"a", "e"}
