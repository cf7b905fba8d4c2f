"""KerasTuner as in its guide to distributed tuning: a chief, and a worker for each core."""

from typing import Any

import keras
import keras_tuner as kt

from tools.race.lane import Lane
from tools.race.runners.callbacks import peer_callbacks

ENDLESS = 10**6  # the deadline ends a search


def hyperband(lane: Lane) -> None:
    _search(lane, kt.Hyperband, max_epochs=lane.course.epochs, hyperband_iterations=ENDLESS)


def bayesian(lane: Lane) -> None:
    # Its default, three random trials a parameter, would leave the Gaussian process little or no time.
    _search(lane, kt.BayesianOptimization, max_trials=ENDLESS, num_initial_points=10)


def _search(lane: Lane, kind: type[kt.Tuner], **options: Any) -> None:
    keras.utils.set_random_seed(lane.worker_seed)
    tuner = kind(
        lane.build_model,
        objective=kt.Objective(lane.course.objective, lane.course.direction),
        seed=lane.seed + 1,  # it takes 0 for no seed
        directory=lane.folder,
        **options,
    )
    tuner.search(**lane.fit_arguments(), callbacks=peer_callbacks(lane), verbose=0)
