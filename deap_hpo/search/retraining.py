"""Trains the best few trials again on fresh seeds, to measure how much of the winner's lead is luck.

Only scores are kept. The winner, its saved model and its one use of the test set stay as they were.
"""

from collections.abc import Iterator

from deap_hpo.execution.executor import Executor
from deap_hpo.history import History
from deap_hpo.search.batch import last_replies
from deap_hpo.search.scoring import Scoring
from deap_hpo.seeds import derive_seed
from deap_hpo.storage.store import Store
from deap_hpo.trials import Failure, Job, Result, Trial, config_key, last_line


def retraining_jobs(history: History, seeds: int, epochs: int) -> list[Job]:
    """Return those of the jobs whose results are not stored yet."""
    jobs = (
        Job(
            trial.number,
            trial.config,
            range(epochs),
            seed=derive_seed(history.facts.settings["seed"], "retrain", repeat, config_key(trial.config)),
            objective=history.objectives[0],
        )
        for repeat in range(seeds)
        for trial in history.finalists()
    )
    return [job for job in jobs if str(job.seed) not in history.facts.retrained.get(str(job.trial), {})]


def retrain(jobs: list[Job], executor: Executor, scoring: Scoring, store: Store) -> Iterator[Trial]:
    """Store each result as it comes, and yield it."""
    for job, answer in last_replies(executor, jobs):
        assert isinstance(job, Job) and isinstance(answer, Result | Failure)
        again = scoring.judge(Trial(job.trial, job.config, "failed", seconds=answer.seconds), answer)
        result = {
            "score": again.score,
            "fitness": again.fitness[0] if again.fitness else None,
            "error": again.error and last_line(again.error),
        }
        stored = store.history.facts.retrained
        by_seed = stored.get(str(job.trial), {}) | {str(job.seed): result}
        store.note(retrained=stored | {str(job.trial): by_seed})
        yield again
