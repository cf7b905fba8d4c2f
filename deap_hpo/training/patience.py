"""When to end a training or lower its learning rate. Both follow from the logs, so they survive a pause."""

import math

from deap_hpo.errors import unknown
from deap_hpo.training.problem import TrainingRules
from deap_hpo.trials import Logs


def out_of_patience(rules: TrainingRules, logs: Logs) -> bool:
    return rules.patience is not None and _epochs_without_gain(rules.monitor, logs) >= rules.patience


def on_plateau(rules: TrainingRules, logs: Logs) -> bool:
    """True after every `plateau_patience` epochs in a row that bring no better loss."""
    if rules.plateau_patience is None:
        return False
    waited = _epochs_without_gain(rules.monitor, logs)
    return waited > 0 and waited % rules.plateau_patience == 0


def _epochs_without_gain(monitor: str, logs: Logs) -> int:
    if monitor not in logs:
        raise unknown("monitor", monitor, logs)
    best, waited = math.inf, 0
    for loss in logs[monitor]:
        best, waited = (loss, 0) if loss < best else (best, waited + 1)
    return waited
