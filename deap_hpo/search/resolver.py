"""Resolves a genome to its active parameters: by the space's conditions, or by building the model."""

from collections.abc import Iterable

from deap_hpo.errors import InputError, RunError
from deap_hpo.search.cache import Cache
from deap_hpo.search.planner import MIN_DRAWS, Candidate, Planner
from deap_hpo.seeds import derive_seed
from deap_hpo.storage.store import Store
from deap_hpo.trials import Answer, Config, Failure, Probe, Resolution, config_key, last_line


class Resolver:
    """With `probing`, only a worker can tell which of a genome's parameters are active."""

    def __init__(self, planner: Planner, store: Store, probing: bool) -> None:
        self._planner, self._store, self._probing = planner, store, probing
        self._space = planner.plan.space  # every parameter found so far
        self._probes: dict[Probe, Candidate] = {}
        self._buildable: Cache[Resolution] = Cache()
        self._unbuildable: Cache[Resolution] = Cache()  # by whole genome, as an error may be a passing one
        self._unbuildable_in_a_row = 0
        for trial in store.history.trials.values() if probing else ():
            if not trial.cut_short:  # it will go on, and a probe tells whether it can do so in a cohort
                self._buildable.add(trial.config, Resolution(trial.config))

    def resolve(self, candidate: Candidate) -> Resolution | None:
        """Return what is known of a candidate without a worker; None until a probe has told."""
        if candidate.resolution is None and not self._probing:
            candidate.resolution = Resolution(self._space.active(candidate.genome))
        elif candidate.resolution is None and candidate not in self._probes.values():
            genome = candidate.genome
            candidate.resolution = self._buildable.match(genome) or self._unbuildable.get(genome)
        return candidate.resolution

    def next_probe(self, candidates: Iterable[Candidate]) -> Probe | None:
        for candidate in candidates:
            if not self.resolve(candidate) and candidate not in self._probes.values():
                probe = Probe(candidate.genome, self._planner.space, candidate.seed)
                self._probes[probe] = candidate
                return probe
        return None

    def tell(self, probe: Probe, resolution: Resolution) -> None:
        self._probes.pop(probe).resolution = resolution

    def learn(self, genome: Config, resolution: Resolution) -> None:
        """Take in what a build found. This comes in the order of proposal, so timing has no say in it."""
        if not self._probing:
            return
        if (space := self._space.grown(resolution.declared)) is not self._space:
            self._space = space
            self._planner.notice(space)
            self._store.note(space=space.describe())
        if resolution.error is None:
            self._buildable.add(resolution.config, Resolution(resolution.config))
            self._unbuildable_in_a_row = 0
        else:
            self._reject(genome | resolution.config, resolution.error)

    def _reject(self, genome: Config, error: str) -> None:
        self._unbuildable.add(genome, Resolution(genome, error=error))
        if (genome_hash := derive_seed(config_key(genome))) not in self._store.history.rejections:
            self._store.add_rejection(genome_hash, last_line(error))
        self._unbuildable_in_a_row += 1
        if self._unbuildable_in_a_row >= MIN_DRAWS:
            raise RunError(f"None of the last {MIN_DRAWS} models could be built. The last one:\n\n{error}")


def as_resolution(probe: Probe, answer: Answer) -> Resolution:
    """A build that crashed or hung its worker is one more model that cannot be built."""
    if isinstance(answer, Failure):
        if answer.bad_input:
            raise InputError(answer.error)
        return Resolution(probe.genome, error=answer.error)
    assert isinstance(answer, Resolution)
    return answer
