"""How long `auto` takes to propose, after 100 and 10,000 trials: `python -m tools.search_quality.latency`."""

import random
import statistics
import time

import deap_hpo as dh
from deap_hpo.testing import SPACE, bowl

EPOCHS, PROPOSALS = 27, 50


def milliseconds(trials: int) -> list[float]:
    """Processor time of each `ask`, after a history of random configurations."""
    space = SPACE | {name: dh.Float(0, 1) for name in "abcd"}
    rng = random.Random(0)
    given = [{name: parameter.sample(rng) for name, parameter in space.items()} for _ in range(trials)]
    search, taken = dh.Search(space, "auto", EPOCHS, start_from=given), []
    for _ in range(trials + 1 + PROPOSALS):
        began = time.process_time()
        job = search.ask()
        taken.append(1000 * (time.process_time() - began))
        assert job is not None
        search.tell(job, [bowl(job.config) + 1 / (epoch + 1) for epoch in job.epochs], len(job.epochs))
    return taken[trials:]


if __name__ == "__main__":
    for trials in (100, 10_000):
        first, *rest = milliseconds(trials)
        print(
            f"{trials} trials: median {statistics.median(rest):.0f} ms, longest {max(rest):.0f} ms; "
            f"the first, which reads the history, {first:.0f} ms"
        )
