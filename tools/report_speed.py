"""Time the report of a large made-up run: `python tools/report_speed.py [TRIALS] [OBJECTIVES]`."""

import random
import sys
import tempfile
import time
from pathlib import Path

import deap_hpo as dh
from deap_hpo.history import Facts, Generation, History
from deap_hpo.space.space import Space
from deap_hpo.storage.checkpoint import write_checkpoint

PARAMETERS, EPOCHS, POPULATION = 20, 30, 20


def made_up_history(count: int, objectives: int) -> History:
    rng = random.Random(0)
    space = Space({f"x{n}": dh.Float(0, 1) if n % 4 else dh.Choice(list("abcd")) for n in range(PARAMETERS)})
    trials = {}
    for number in range(count):
        config = space.sample(rng)
        curve = [
            config["x1"] ** 2 + config["x2"] / 2 + rng.random() / epoch for epoch in range(1, EPOCHS + 1)
        ]
        fitness = (min(curve), 1 - config["x1"], 1 - config["x2"])[:objectives]
        logs, generation = {"loss": curve}, number // POPULATION
        trials[number] = dh.Trial(
            number, config, "complete", fitness[0], fitness, {}, curve, logs, generation=generation
        )
    starts = enumerate(range(0, count - POPULATION + 1, POPULATION))
    generations = [Generation(number, list(range(start, start + POPULATION))) for number, start in starts]
    names = [[name, "min"] for name in ("loss", "size", "delay")[:objectives]]
    return History(Facts(space=space.describe(), objectives=names), trials, generations)


def main(count: int = 10_000, objectives: int = 1) -> None:
    folder = Path(tempfile.mkdtemp())
    write_checkpoint(folder / "checkpoint.h5", made_up_history(count, objectives), 0)
    wall, cpu = time.perf_counter(), time.process_time()
    page = dh.load(folder).report()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(
        f"{count:,} trials: {wall:.2f} s ({cpu:.2f} s of CPU), {page.stat().st_size / 1e6:.1f} MB in {page}"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
