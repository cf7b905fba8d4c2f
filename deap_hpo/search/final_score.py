"""Scores the winner on the test set: the one time that it is touched."""

import logging

from deap_hpo.errors import InputError
from deap_hpo.execution.executor import Executor
from deap_hpo.search.batch import last_replies
from deap_hpo.storage.store import Store
from deap_hpo.trials import Failure, FinalTest, Result, last_line


def score_on_test_set(store: Store, executor: Executor) -> None:
    best = store.history.best
    assert best is not None
    if (model := store.model(best)) is None:
        return
    try:
        [(_, answer)] = last_replies(executor, [FinalTest(best.config, model)])
    except InputError as error:  # the search itself is done, and worth more than its test
        answer = Failure(str(error))
    if isinstance(answer, Result):
        metrics = {name: values[0] for name, values in answer.logs.items()}
        store.note(tested_trial=[best.number, len(best.curve)], test_metrics=metrics)
    elif isinstance(answer, Failure):
        logging.getLogger("deap_hpo").warning("The winner could not be tested: %s", last_line(answer.error))
