"""`deap-hpo run`."""

from time import monotonic

from deap_hpo.cli import options as use
from deap_hpo.errors import RunError
from deap_hpo.experiments.experiment import Experiment


def run(
    experiment: use.Source = None,
    strategy: use.Strategy = None,
    trials: use.Trials = None,
    time: use.Time = None,
    epochs: use.Epochs = None,
    objective: use.Objective = None,
    data: use.Data = None,
    target: use.Target = None,
    model: use.Model = None,
    paper: use.Paper = False,
    workers: use.Workers = None,
    hostfile: use.Hostfile = None,
    trial_timeout: use.TrialTimeout = None,
    start_from: use.StartFrom = None,
    retrain: use.Retrain = None,
    seed: use.Seed = None,
    out: use.Out = None,
    settings: use.Set = None,
) -> None:
    """Run a search. The same command again continues it."""
    carry_out(use.experiment_from(**locals()))


def carry_out(experiment: Experiment) -> None:
    if experiment.session(started=monotonic()).run().best is None:
        raise RunError("The budget ended before any trial had a score. Resume the run with a larger one.")
