"""`dh.tune` with its defaults. It gets credit for a score only when the trial reaches the driver."""

from time import monotonic

import deap_hpo as dh
from tools.race.lane import Lane


def tune(lane: Lane) -> None:
    dh.tune(
        lane.build_model,
        **lane.fit_arguments(),
        objective=lane.course.objective,
        time=lane.deadline - monotonic(),
        seed=lane.seed,
        out=lane.folder / "run",
        on_trial=lambda trial: lane.record(trial.score),
        progress=False,
    )
