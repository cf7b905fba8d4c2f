"""`dh.tune` with its defaults."""

from time import monotonic

import deap_hpo as dh
from tools.race.lane import Lane
from tools.race.runners.callbacks import Credit


def tune(lane: Lane) -> None:
    dh.tune(
        lane.build_model,
        **lane.fit_arguments(),
        objective=lane.course.objective,
        time=lane.deadline - monotonic(),
        seed=lane.seed,
        out=lane.folder / "run",
        callbacks=[Credit(lane)],
        progress=False,
    )
