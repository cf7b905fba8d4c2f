"""The closing summary: the winner, its scores, and where the files are."""

from collections import Counter
from pathlib import Path

from deap_hpo.history import History
from deap_hpo.report.wording import duration, number, pairs, printable
from deap_hpo.trials import last_line

_FILES = ("best.keras", "report.html", "checkpoint.h5")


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
            rows.append(
                ("Pareto front", "trials " + ", ".join(str(trial.number) for trial in history.pareto()))
            )
    if failures := [last_line(trial.error) for trial in history.trials.values() if trial.error]:
        rows.append(("Failed", f"{len(failures)} trials, most often: {_commonest(failures)}"))
    if rejected := list(history.rejections.values()):
        share = len(rejected) / (len(rejected) + len(history.trials))
        rows.append(
            (
                "Unbuildable",
                f"{share:.0%} of the models drawn, replaced free; most often: {_commonest(rejected)}",
            )
        )
    if folder:
        rows.append(("Files", ", ".join(str(folder / name) for name in _FILES if (folder / name).exists())))
    return "\n".join(f"{label:<13}{text}" for label, text in rows)


def _search_line(history: History) -> str:
    strategy = history.facts.settings.get("strategy", {}).get("name", "search")
    ending = history.facts.stop_reason or "unfinished"
    return f"{strategy}, {len(history.trials)} trials in {duration(history.seconds)}: {ending}"


def _commonest(causes: list[str]) -> str:
    return printable(Counter(causes).most_common(1)[0][0])
