"""What retraining the best trials on fresh seeds says about the winner."""

from dataclasses import dataclass

from deap_hpo.history import History
from deap_hpo.report.intervals import Sample
from deap_hpo.report.wording import listed
from deap_hpo.trials import Trial


@dataclass(frozen=True)
class Retrained:
    """A trial's results on fresh seeds. Its score in the search is left out, as it was chosen for that."""

    trial: Trial
    scores: Sample
    fitness: Sample  # what the search minimised
    errors: list[str]  # of the seeds that failed

    def __str__(self) -> str:
        failed = f", {len(self.errors)} more failed" if self.errors else ""
        return f"trial {self.trial.number}: {self.scores} over {len(self.scores.values)} seeds{failed}"


def retrained(history: History) -> list[Retrained]:
    """Return those of the finalists that have been retrained, in the search's order."""
    found = []
    for trial in history.finalists():
        if results := history.facts.retrained.get(str(trial.number), {}).values():
            scored = [result for result in results if not result["error"]]
            scores, fitness = (Sample([result[key] for result in scored]) for key in ("score", "fitness"))
            found.append(Retrained(trial, scores, fitness, [r["error"] for r in results if r["error"]]))
    return found


def verdict(history: History) -> str | None:
    """Say whether the winner's lead holds on fresh seeds; None if nothing was retrained."""
    if not (results := retrained(history)):
        return None
    winner, *rivals = results
    if winner.trial != history.best:
        return "The winner has changed since these were retrained. Retrain again to judge its lead."
    if len(winner.scores.values) < 2:
        return "The winner has fewer than two scores on fresh seeds, so its lead cannot be judged."
    if not (rivals := [rival for rival in rivals if len(rival.scores.values) > 1]):
        return "No other trial has two scores on fresh seeds, so there is no lead to judge."
    if better := [rival for rival in rivals if rival.fitness.clearly_below(winner.fitness)]:
        return f"The winner was lucky in the search: {_named(better)} did clearly better on fresh seeds."
    if close := [rival for rival in rivals if not winner.fitness.clearly_below(rival.fitness)]:
        return f"The winner's lead over {_named(close)} is within noise."
    return f"The winner's lead over {_named(rivals)} holds on fresh seeds."


def _named(results: list[Retrained]) -> str:
    return f"trial{'s' * (len(results) > 1)} {listed([str(each.trial.number) for each in results])}"
