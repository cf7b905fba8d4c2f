"""`deap-hpo show`."""

import heapq

from deap_hpo.api.run import load
from deap_hpo.cli import options as use
from deap_hpo.history import rank
from deap_hpo.report.summary import summary
from deap_hpo.report.wording import duration, number, pairs

SHOWN_TRIALS = 10


def show(folder: use.Folder) -> None:
    """Print a run's winner and best trials, also while it runs."""
    run = load(folder)
    print(summary(run.history, run.folder))
    if run.best:
        print(f"\n{'trial':>5}  {'score':<10}{'epochs':>6}{'time':>9}  configuration")
    for trial in heapq.nsmallest(SHOWN_TRIALS, run.history.scored(), key=rank):
        figures = (
            f"{trial.number:>5}  {number(trial.score):<10}{len(trial.curve):>6}{duration(trial.seconds):>9}"
        )
        print(f"{figures}  {pairs(trial.config)}")
