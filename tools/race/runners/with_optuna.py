"""Optuna as in its tutorial on parallel searches: a process for each core, which share a journal file."""

from dataclasses import dataclass
from typing import Any

import keras
import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage

from tools.race.lane import Lane
from tools.race.runners.callbacks import peer_callbacks


@dataclass
class Suggestions:
    """As much of KerasTuner's `hp` as the courses use."""

    trial: optuna.Trial

    def Int(self, name: str, low: int, high: int, step: int = 1) -> int:
        return self.trial.suggest_int(name, low, high, step=step)

    def Float(self, name: str, low: float, high: float, sampling: str = "linear") -> float:
        return self.trial.suggest_float(name, low, high, log=sampling == "log")

    def Choice(self, name: str, values: list[Any]) -> Any:
        return self.trial.suggest_categorical(name, values)

    def Boolean(self, name: str) -> bool:
        return self.Choice(name, [False, True])


def tpe_with_hyperband(lane: Lane) -> None:
    course, arguments = lane.course, lane.fit_arguments()

    def objective(trial: optuna.Trial) -> float:
        def report(epoch: int, logs: dict[str, float]) -> None:
            trial.report(logs[course.objective], epoch + 1)
            if trial.should_prune():
                raise optuna.TrialPruned

        keras.backend.clear_session()  # as in Optuna's Keras examples
        callbacks = [*peer_callbacks(lane), keras.callbacks.LambdaCallback(on_epoch_end=report)]
        history = lane.build_model(Suggestions(trial)).fit(**arguments, callbacks=callbacks, verbose=0)
        return max(history.history[course.objective], key=lambda score: course.sign * score)

    keras.utils.set_random_seed(lane.worker_seed)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    optuna.create_study(
        study_name=f"race-{lane.seed}",  # the name decides which bracket each trial joins
        storage=JournalStorage(JournalFileBackend(str(lane.folder / "journal.log"))),
        load_if_exists=True,
        direction="maximize" if course.direction == "max" else "minimize",
        # Optuna 5's TPE is multivariate, and keeps away from running trials, by default.
        sampler=optuna.samplers.TPESampler(seed=lane.worker_seed),
        # The top is given, so that pruning does not wait for a first trial to show it.
        pruner=optuna.pruners.HyperbandPruner(max_resource=course.epochs),
    ).optimize(objective)
