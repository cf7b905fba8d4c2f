"""One step of each strategy, with its random draws fixed and the outcome worked by hand."""

import math
import random

import numpy as np
import pytest
from pytest import approx

import deap_hpo as dh
from deap_hpo import operators
from deap_hpo.search.fitness import exponential, size_penalised
from deap_hpo.space.encodings import RealEncoding
from deap_hpo.space.individual import FAILED, Cost, Individual
from deap_hpo.space.space import Space
from deap_hpo.strategies import BEA, CMAES, DE, ES, GA, GAES, IWO, NES, NSGA2, PSO, SSO

PLANE = RealEncoding(Space({"x": dh.Float(0, 1), "y": dh.Float(0, 1)}))


def scored(*points, cost=sum, encoding=PLANE):
    individuals = [Individual(point, encoding) for point in points]
    score(individuals, cost)
    return individuals


def score(individuals, cost):
    for individual in individuals:
        individual.fitness = Cost(np.atleast_1d(cost(individual)).tolist())
        individual.trial = hash(tuple(individual))


def step(strategy, state, cost=sum):
    """Run a generation, and return the genes of each batch that it had scored."""
    state.generation, batches = state.generation + 1, []
    for batch in strategy.evolve(state):
        score(batch, cost)
        batches.append(np.array(batch))
    return batches


def shifts(*offsets):
    """A mutation that adds each of the offsets in turn."""
    remaining = iter(offsets)
    return lambda individual: (individual.with_genes(np.add(individual, next(remaining))),)


def points(*rows):
    return approx(np.array(rows))


def test_fitness_functions():
    assert exponential(0.5, {}) == 32
    assert size_penalised(0.9897, {"parameters": 440_440}) == approx(2.16, abs=0.005)  # paper 2's best


def test_ga_keeps_its_elite_and_breeds_the_rest():
    ga = GA(
        elites=1,
        crossover=1,
        mutation=1,
        mate="cxOnePoint",
        select="selBest",
        mutate=shifts((0.05, 0), (0, 0)),
    )
    state = ga.start(scored((0.9, 0.9), (0.1, 0.2), (0.3, 0.4)))
    step(ga, state)
    assert state.population == points((0.1, 0.2), (0.15, 0.4), (0.3, 0.2))


def test_modified_elitism_adds_the_last_top_and_bottom_five_to_the_parents():
    offered = []
    ga = GA(elitism="modified", crossover=0, mutation=0)
    ga.toolbox.register(
        "select", lambda parents, k: offered.append([p.cost for p in parents]) or [parents[6]] * k
    )
    state = ga.start(scored(*((n / 16, 0) for n in range(12))))
    step(ga, state)
    step(ga, state)
    assert offered[1] == [n / 16 for n in [6] * 12 + [0, 1, 2, 3, 4, 7, 8, 9, 10, 11]]


@pytest.mark.parametrize(("keep", "candidate"), [(False, [0.6, 0.5]), (True, [0.5, 0.5])])
def test_es_moves_to_the_best_sample(keep, candidate):
    es = ES(keep_candidate=keep, mutate=shifts((0.2, 0), (0.1, 0)))
    state = es.start(scored((0.5, 0.5), (0.9, 0.9)))
    step(es, state)
    assert state.candidate == approx(candidate)


def test_deviations_count_in_steps():
    space = Space({"layers": dh.Int(1, 8), "units": dh.Int(1, 100)})
    assert ES(deviations={"layers": 2, "units": 20}).sigmas(space) == [0.25, 0.2]


def test_nes_steps_against_the_estimated_gradient():
    # Noise (1, 0) and (-1, 2); standardised costs -1 and 1; so the gradient is (-1, 1).
    nes = NES(alpha=0.5, sigma=0.1, mutate=shifts((0.1, 0), (-0.1, 0.2)))
    state = nes.start(scored((0.5, 0.5), (0.9, 0.9)))
    step(nes, state, cost=lambda point: point[1])
    assert state.centre == approx([0.55, 0.45])


def test_published_nes_moves_units_by_alpha_over_sigma():
    # The gradient is 1, so the centre goes from 50 units to 50 - 3 / 20.
    units = RealEncoding(Space({"units": dh.Int(1, 100)}))
    nes = NES(alpha=3, deviations={"units": 20}, scale_by_sigma=False, mutate=shifts(0.2, -0.2))
    state = nes.start(scored([0.5], [0.9], encoding=units))
    step(nes, state)
    assert state.centre[0] * 100 == approx(49.85)


def test_ga_es_replaces_the_best_by_a_better_sample():
    hybrid = GAES(elites=1, samples=2, crossover=0, mutation=0, select="selWorst", refine=shifts(0.1, -0.1))
    state = hybrid.start(scored((0.3, 0.3), (0.8, 0.8)))
    step(hybrid, state)
    assert state.population == points((0.2, 0.2), (0.8, 0.8))


def test_de_adds_a_weighted_difference_and_keeps_the_fitter(monkeypatch):
    monkeypatch.setattr(random, "sample", lambda others, k: others[:k])
    de = DE(weight=0.5, crossover=1)
    state = de.start(scored((0.1, 0.1), (0.5, 0.5), (0.6, 0.2), (0.2, 0.4)))
    (challengers,) = step(de, state)
    assert challengers == points((0.7, 0.4), (0.3, 0), (0.25, 0.15), (0.05, 0.25))
    assert state.population == points((0.1, 0.1), (0.3, 0), (0.25, 0.15), (0.05, 0.25))


def test_de_takes_one_gene_from_the_mutant_even_with_no_crossover():
    target, base, other = scored((0, 0), (1, 1), (0.5, 0.5))
    assert sorted(operators.differential(target, base, other, other, weight=1, crossover=0)) == [0, 1]


def test_pso_velocity_and_normalizer(monkeypatch):
    monkeypatch.setattr(np.random, "random", lambda shape: np.full(shape, 0.5))
    pso = PSO(inertia=1, cognitive=2, social=4, normalizer=5, speed_limit=0.8)
    state = pso.start(scored((0.2, 0.2), (0.6, 0.8)))
    state.own_bests = scored((0.2, 0.2), (0.5, 0.5))
    state.velocities = np.array([[0.1, 0.0], [0.3, 0.0]])
    step(pso, state)
    # Second particle: (0.3, 0) + (-0.1, -0.3) + 2 * (-0.4, -0.6) = (-0.6, -1.5), limited to -0.8.
    assert state.velocities == points((0.1, 0), (-0.6, -0.8))
    assert state.population == points((0.22, 0.2), (0.48, 0.64))
    assert state.own_bests == points((0.2, 0.2), (0.5, 0.5))


def test_sso_thresholds_are_cumulative(monkeypatch):
    monkeypatch.setattr(np.random, "random", lambda size: np.array([0.1, 0.3, 0.7, 0.9]))
    monkeypatch.setattr(random, "random", lambda: 0.75)
    four = RealEncoding(Space(dict.fromkeys("abcd", dh.Float(0, 1))))
    sso = SSO(thresholds=(0.2, 0.4, 0.8))
    state = sso.start(scored([0.1] * 4, [0.5] * 4, encoding=four))
    state.own_bests = scored([0.1] * 4, [0.4] * 4, encoding=four)
    step(sso, state)
    assert state.population[1] == approx([0.5, 0.4, 0.1, 0.75])
    assert state.own_bests[1] == approx([0.4] * 4)


def test_iwo_seeds_by_fitness_and_narrows():
    iwo = IWO(min_seeds=1, max_seeds=6, first_sigma=0.32, last_sigma=0.08, iterations=10)
    assert iwo.broods(scored((0, 0), (0.5, 0), (1, 0), (FAILED, 0))) == [6, 3, 1, 1]
    assert [iwo.spread_at(generation) for generation in (1, 6, 11, 50)] == approx([0.32, 0.14, 0.08, 0.08])
    iwo = IWO(min_seeds=1, max_seeds=2, disperse=shifts(-0.1, 0.1, -0.1))
    state = iwo.start(scored((0.3, 0.3), (0.7, 0.7)))
    assert step(iwo, state)[0] == points((0.2, 0.2), (0.4, 0.4), (0.6, 0.6))
    assert state.population == points((0.2, 0.2), (0.3, 0.3))


def test_bea_keeps_the_best_clone_of_each_segment_then_infects(monkeypatch):
    monkeypatch.setattr(random, "sample", lambda genes, k: list(genes))
    draws = iter([0.5, 0.3, 0.9, 0.7, 0.1, 0.6, 0.85, 0.95])
    bea = BEA(clones=2, segment=1, infections=1)
    bea.toolbox.register("mutate", lambda one, segment: operators.splice(one, [next(draws)] * 2, segment))
    state = bea.start(scored((0.4, 0.4), (0.8, 0.8)))
    assert [len(batch) for batch in step(bea, state)] == [4, 4, 1]
    assert state.population == points((0.3, 0.1), (0.3, 0.8))  # the second was (0.7, 0.8) before infection


def test_cma_es_moves_to_the_weighted_mean_of_the_better_half(monkeypatch):
    monkeypatch.setattr(
        np.random, "standard_normal", lambda shape: np.array([[-2, 0], [0, -1], [1, 0], [0, 2]])
    )
    cma = CMAES(sigma=0.1)
    state = cma.start(scored(*[(0.5, 0.5)] * 4))
    step(cma, state)
    first = math.log(2.5) / (math.log(2.5) + math.log(1.25))
    assert state.centroid == approx([0.5 - 0.2 * first, 0.5 - 0.1 * (1 - first)])
    assert state.C[0, 0] > state.C[1, 1]


def test_nsga2_keeps_the_front_and_drops_its_most_crowded_point():
    children = shifts((0.05, -0.05), (0.4, 0.4), (0, 0.5))
    nsga2 = NSGA2(crossover=0, mutation=1, mutate=children, select=lambda parents, k: parents)
    state = nsga2.start(scored((0, 1), (0.5, 0.5), (1, 0), cost=tuple))
    step(nsga2, state, cost=tuple)
    assert sorted(state.population) == points((0, 1), (0.5, 0.5), (1, 0))
