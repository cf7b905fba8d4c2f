"""`deap-hpo show`."""

from deap_hpo.api.run import load
from deap_hpo.cli import options as use
from deap_hpo.history import best_of
from deap_hpo.report.wording import duration, number, pairs

SHOWN_TRIALS = 10


def show(folder: use.Folder) -> None:
    """Print a run's winner and best trials, also while it runs."""
    run = load(folder)
    print(run.summary())
    if run.best:
        print(f"\n{'trial':>5}  {'score':<10}{'epochs':>6}{'time':>9}  configuration")
    for trial in best_of(SHOWN_TRIALS, run.history.scored()):
        figures = (
            f"{trial.number:>5}  {number(trial.score):<10}{len(trial.curve):>6}{duration(trial.seconds):>9}"
        )
        print(f"{figures}  {pairs(trial.config)}")
