"""What a dry run found, in words."""

import statistics
from collections.abc import Mapping
from typing import Any

from deap_hpo.report.causes import causes
from deap_hpo.report.wording import counted, duration, labelled, number, printable, shortened
from deap_hpo.search.budget import Budget
from deap_hpo.search.rehearsal import Rehearsal


def forecast(rehearsal: Rehearsal, budget: Budget, population: int, epochs: int) -> str:
    """`population` turns a budget of generations into trials."""
    builds, described = rehearsal.builds, rehearsal.space.describe()
    rows = [("Space", f"{len(described)} parameters")]
    width = max(len(printable(name)) for name in described)
    for name, declared in described.items():
        used = sum(name in build.config for build in builds if not build.error) / len(_sizes(rehearsal))
        share = f"  (active in {used:.0%})" if used < 1 else ""
        rows.append(("", f"{printable(name):<{width}}  {_values(declared)}{share}"))

    errors = [build.error for build in builds if build.error]
    cause = f"; most often: {printable(causes(errors)[0].line)}" if errors else ""
    rows.append(("Unbuildable", f"{len(errors) / len(builds):.0%} of {len(builds)} random models{cause}"))
    sizes = _sizes(rehearsal)
    rows.append(("Sizes", f"{sizes[0]:,} to {sizes[-1]:,} parameters, median {sizes[len(sizes) // 2]:,}"))
    if failures := [trial.error for trial in rehearsal.timed if trial.error]:
        cause = printable(causes(failures)[0].line)
        rows.append(("Failed", f"{len(failures)} of {len(rehearsal.timed)} short trainings: {cause}"))
    if seconds := rehearsal.training_seconds:
        timed = ", ".join(map(duration, sorted(seconds)))
        rows.append(("A trial", f"about {duration(statistics.fmean(seconds))} for {epochs} epochs ({timed})"))
        rows.append(("The search", _whole_search(rehearsal, budget, population)))
    return labelled(rows)


def _sizes(rehearsal: Rehearsal) -> list[int]:
    return sorted(build.parameters or 0 for build in rehearsal.builds if not build.error)


def _values(declared: Mapping[str, Any]) -> str:
    if "values" in declared:
        return shortened(", ".join(map(number, declared["values"])), 200)
    if "low" not in declared:
        return str(declared["kind"]).lower()
    step = declared["step"]
    has_step = step is not None and (step != 1 or declared["kind"] == "Float")
    notes = ["log scale"] * declared["log"] + [f"step {number(step)}"] * has_step
    return ", ".join([f"{number(declared['low'])} to {number(declared['high'])}", *notes])


def _whole_search(rehearsal: Rehearsal, budget: Budget, population: int) -> str:
    workers = counted(rehearsal.workers, "worker")
    a_trial = statistics.fmean(rehearsal.training_seconds)
    trials = budget.trials or (budget.generations or 0) * population
    trials = int(min(trials, rehearsal.space.size))
    needed = rehearsal.start_seconds + a_trial * max(trials / rehearsal.workers, 1)
    if budget.seconds and (not trials or budget.seconds < needed):
        fitting = max(budget.seconds - rehearsal.start_seconds, 0) * rehearsal.workers / a_trial
        return f"about {int(fitting):,} full trainings in {duration(budget.seconds)} on {workers}"
    if not trials:
        return f"about {duration(100 * a_trial / rehearsal.workers)} for each 100 trials on {workers}"
    return f"about {duration(needed)} for {trials:,} trials on {workers}; less if some stop early or repeat"
