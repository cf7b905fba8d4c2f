"""How a running search is doing, on standard error: a live display on a terminal, else plain lines."""

import math
import sys
from typing import Any, Self

from deap_hpo.report.wording import counted, duration, number, pairs, printable
from deap_hpo.search.budget import Budget, Clock
from deap_hpo.storage.store import Store
from deap_hpo.trials import Trial, last_line

_QUIET_SECONDS = 0.2  # of trials quicker than this, only a sample and each new best get a line


class Progress:
    def __init__(self, store: Store, clock: Clock, budget: Budget, shown: bool) -> None:
        self._store, self._clock, self._budget, self._shown = store, clock, budget, shown
        self._began, self._share_before = clock.seconds, self._counted_share()
        self._last_line_at = -_QUIET_SECONDS
        self._live: Any = None

    def __enter__(self) -> Self:
        if self._shown and sys.stderr.isatty():
            from rich.console import Console
            from rich.live import Live

            self._live = Live(console=Console(stderr=True), get_renderable=self._display, transient=True)
            self._live.start(refresh=True)
        if self._shown and self._store.history.trials:
            self._print(f"Continuing after {counted(len(self._store.history.trials), 'trial')}.")
        return self

    def __exit__(self, *details: object) -> None:
        if self._live:
            self._live.stop()

    def show(self, trial: Trial) -> None:
        now, is_best = self._clock.seconds, trial is self._store.history.best
        if self._last_line_at < 0:  # the workers' start-up says nothing about the pace
            self._began = max(self._began, now - trial.seconds)
        hurried = max(trial.seconds, now - self._last_line_at) < _QUIET_SECONDS
        if not self._shown or (hurried and not is_best):
            return
        self._last_line_at = now
        outcome = (
            number(trial.score) if trial.fitness else f"failed ({printable(last_line(trial.error or ''))})"
        )
        pause = f", paused at epoch {len(trial.curve)}" if trial.status == "stopped" else ""
        line = f"trial {trial.number:>3} {'*' if is_best else ' '} {outcome:<8} {pairs(trial.config)}{pause}"
        self._print(line if self._live else f"{line}  [{self._status()}]")

    def _print(self, line: str) -> None:
        if self._live:
            self._live.console.print(line, markup=False, highlight=False, emoji=False, soft_wrap=True)
        else:
            print(line, file=sys.stderr, flush=True)

    def _display(self) -> Any:
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.text import Text

        share = max(self._counted_share(), self._clock.seconds / (self._budget.seconds or math.inf))
        bar = ProgressBar(total=1, completed=share, width=50, pulse=not self._store.history.trials)
        return Group(bar, Text(), Text(self._status(), style="bold"))

    def _status(self) -> str:
        history, budget = self._store.history, self._budget
        done = len(history.trials)
        parts = [f"{done}/{budget.trials} trials" if budget.trials else counted(done, "trial")]
        if budget.generations:
            parts.append(
                f"generation {min(len(history.generations) + 1, budget.generations)}/{budget.generations}"
            )
        if history.best:
            parts.append(f"best {printable(history.objectives[0].name)} {number(history.best.score)}")
        if (seconds_left := self._seconds_left()) is not None:
            parts.append(f"{duration(seconds_left)} left")
        return ", ".join(parts)

    def _counted_share(self) -> float:
        """How much of a budget of trials or generations is spent."""
        history, budget = self._store.history, self._budget
        if budget.trials:
            return len(history.trials) / budget.trials
        if not budget.generations:
            return 0.0
        population = history.facts.settings["strategy"].get("population") or math.inf
        done = len(history.generations)
        in_open_one = sum(trial.generation == done for trial in list(history.trials.values()))
        return (done + min(in_open_one / population, 1)) / budget.generations

    def _seconds_left(self) -> float | None:
        now, share = self._clock.seconds, self._counted_share()
        estimates = [self._budget.seconds - now] if self._budget.seconds else []
        if share > self._share_before:
            estimates.append((now - self._began) * (1 - share) / (share - self._share_before))
        return max(min(estimates), 0) if estimates else None
