"""`deap-hpo check`."""

import sys

from deap_hpo.cli import options as use
from deap_hpo.errors import RunError
from deap_hpo.report.forecast import forecast
from deap_hpo.search.rehearsal import rehearse
from deap_hpo.strategies import Strategy


def check(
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
    seed: use.Seed = None,
    settings: use.Set = None,
) -> None:
    """Show an experiment's space, model sizes and likely time, without running it."""
    session = use.experiment_from(**locals()).session()
    subject, searcher = session.subject, session.strategy
    print("Building random models, and timing a few.", file=sys.stderr)
    with session.workers() as executor:
        given, first_seed = session.start_from.given, session.options.seed
        found = rehearse(executor, subject.scoring, subject.epochs, first_seed, given, subject.overrides)
    population = searcher.population_size(found.space) if isinstance(searcher, Strategy) else 1
    print(forecast(found, session.budget, population, subject.epochs))
    if not found.training_seconds:
        raise RunError(f"No model could be trained. The first:\n\n{found.timed[0].error}")
