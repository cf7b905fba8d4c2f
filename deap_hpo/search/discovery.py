"""Finds the parameters of a `build_model(hp)` by building it with random values."""

from collections.abc import Iterable, Sequence

from deap_hpo.errors import InputError, RunError, unknown
from deap_hpo.execution.executor import Executor
from deap_hpo.search.batch import last_replies
from deap_hpo.search.resolver import as_resolution
from deap_hpo.seeds import derive_seed
from deap_hpo.space.overrides import matches
from deap_hpo.space.space import Space
from deap_hpo.trials import Config, Probe, Resolution, last_line

BUILDS_A_ROUND = 4
MOST_ROUNDS = 50
ROUNDS_FOR_A_NAME = 15  # before a name that no build has declared counts as a typo


def discover(executor: Executor, seed: int, given: Sequence[Config], patterns: Iterable[str]) -> Space:
    """Build until a round finds nothing new. What is missed joins the space later, during the search.

    `given` configurations must be buildable, and each of `patterns` must match a parameter.
    """
    space, built, error = Space(), False, ""
    for config, resolution in zip(
        given, build_all(executor, [Probe(c, {}, seed) for c in given]), strict=True
    ):
        if resolution.error:
            raise InputError(
                f"The starting configuration {config} cannot be built: {last_line(resolution.error)}\n"
                "Change it, or search without it: start_from=[]."
            )
        space, built = space.grown(resolution.declared), True
    for round_number in range(MOST_ROUNDS):
        before = space
        seeds = (derive_seed(seed, "discovery", round_number, n) for n in range(BUILDS_A_ROUND))
        for resolution in build_all(executor, [Probe({}, {}, each) for each in seeds]):
            space = space.grown(resolution.declared)
            built, error = built or resolution.error is None, error or resolution.error or ""
        unmatched = [pattern for pattern in patterns if not any(matches(name, pattern) for name in space)]
        if built and space is before and (not unmatched or round_number >= ROUNDS_FOR_A_NAME):
            break
    if not built:
        raise RunError(
            f"None of {MOST_ROUNDS * BUILDS_A_ROUND} random models could be built. The first:\n\n{error}"
        )
    if unmatched:
        raise unknown("parameter", unmatched[0], space)
    if not space:
        raise InputError(
            "The model declares no parameter to search. Use hp.Int, hp.Float or hp.Choice in it."
        )
    return space


def build_all(executor: Executor, probes: list[Probe]) -> list[Resolution]:
    answers = dict(last_replies(executor, probes))
    return [as_resolution(probe, answers[probe]) for probe in probes]
