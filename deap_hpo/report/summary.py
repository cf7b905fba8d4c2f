"""The closing summary: the winner, its scores, and where the files are."""

from pathlib import Path

from deap_hpo.history import History
from deap_hpo.report.causes import causes
from deap_hpo.report.hints import hints
from deap_hpo.report.retrained import retrained, verdict
from deap_hpo.report.wording import counted, duration, labelled, number, pairs, printable
from deap_hpo.storage.folder import CHECKPOINT, REPORT
from deap_hpo.storage.weights import BEST_MODEL

_FILES = (BEST_MODEL, REPORT, CHECKPOINT)
_MOST_HINTS, _MOST_OF_FRONT = 3, 30


def summary(history: History, folder: Path | None) -> str:
    rows = [("Search", _search_line(history))]
    if best := history.best:
        objective = history.objectives[0]
        epoch = f" at epoch {(objective.best_epoch(best.curve) or 0) + 1}" if len(best.curve) > 1 else ""
        size = f" ({number(best.metrics['parameters'])} parameters)" if "parameters" in best.metrics else ""
        rows.append(("Winner", f"trial {best.number}{size}: {pairs(best.config)}"))
        label = "Validation" if objective.name.startswith("val_") else "Score"
        rows.append((label, f"{printable(objective.name)}={number(best.score)}{epoch}"))
        if history.facts.settings.get("fitness"):
            rows.append(("Fitness", number(best.fitness[0])))
        if history.test_metrics:
            rows.append(("Test", pairs(history.test_metrics)))
        if len(best.fitness) > 1:
            front = [str(trial.number) for trial in history.pareto()]
            more = f" and {len(front) - _MOST_OF_FRONT:,} more" if len(front) > _MOST_OF_FRONT else ""
            rows.append(("Pareto front", f"trials {', '.join(front[:_MOST_OF_FRONT])}{more}"))
    if conclusion := verdict(history):
        rows += _block(
            "Retrained", [*map(str, retrained(history)), f"Means with 95% intervals. {conclusion}"]
        )
    if failures := [trial.error for trial in history.trials.values() if trial.error]:
        rows.append(("Failed", f"{counted(len(failures), 'trial')}, most often: {_commonest(failures)}"))
    if rejected := list(history.rejections.values()):
        share = history.unbuildable_share
        rows.append(
            (
                "Unbuildable",
                f"{share:.0%} of the models drawn, replaced free; most often: {_commonest(rejected)}",
            )
        )
    rows += _block("Hints", hints(history)[:_MOST_HINTS])
    if folder:
        rows.append(("Files", ", ".join(str(folder / name) for name in _FILES if (folder / name).exists())))
    return labelled(rows)


def _block(label: str, lines: list[str]) -> list[tuple[str, str]]:
    return [("" if index else label, line) for index, line in enumerate(lines)]


def _search_line(history: History) -> str:
    strategy = history.facts.settings.get("strategy", {}).get("name", "search")
    ending = history.facts.stop_reason or "unfinished"
    return f"{strategy}, {counted(len(history.trials), 'trial')} in {duration(history.seconds)}: {ending}"


def _commonest(errors: list[str]) -> str:
    return printable(causes(errors)[0].line)
