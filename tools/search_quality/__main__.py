"""Run searches on the tables in a folder, and print their scores. See docs/auto.md."""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from tools.search_quality.ablations import ablated
from tools.search_quality.peers import NEED_CURVES, PEERS, make_tuner
from tools.search_quality.results import Results, Run, score
from tools.search_quality.simulation import BUDGETS, simulate
from tools.search_quality.tasks import Task, load, task_files


def measure(results: Results, tasks: list[Task], options: argparse.Namespace) -> None:
    """Seed by seed, so that a sitting which is cut short still leaves a balanced sample."""
    for seed in range(options.seeds):
        for method in options.run:
            for task in tasks:
                run = Run(method, options.workers, task.name, seed)
                cached = options.budget in results.regrets.get(run, ())
                if not cached and (task.epochs > 1 or method not in NEED_CURVES):
                    with ablated(method):
                        tuner = make_tuner(method, task, seed)
                        results.add(run, simulate(tuner, task, seed, options.budget, options.workers))


def show(results: Results, tasks: list[Task], budgets: list[int]) -> None:
    print(
        "| Method | Workers | " + " | ".join(map(str, budgets)) + " |\n" + "| --- " * (len(budgets) + 2) + "|"
    )
    for method, workers in sorted({run[:2] for run in results.regrets}):
        cells = []
        for budget in budgets:
            found = results.by_task(method, workers, budget)
            regrets = [found[task.name] for task in tasks]
            seeds = min(map(len, regrets))
            cells.append("{:.3f} ({:.3f}-{:.3f}), n={}".format(*score(regrets), seeds) if seeds else "")
        if any(cells):
            print(f"| {method} | {workers} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.search_quality", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", nargs="+", default=[""], help="the beginnings of their names")
    parser.add_argument("--run", nargs="+", default=[], help="strategies or peers; cached runs are skipped")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--budget", type=int, choices=BUDGETS, default=100)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--show", nargs="+", type=int, choices=BUDGETS, default=[25, 50, 100], help="budgets")
    parser.add_argument("--results", type=Path, default=Path(__file__).with_name("regrets.csv"))
    options = parser.parse_args()
    if options.workers > 1 and PEERS.keys() & set(options.run):
        parser.error("the peers are driven with one worker only")
    files = task_files(options.folder)
    tasks = [load(path) for name, path in files.items() if name.startswith(tuple(options.tasks))]
    if not tasks:
        parser.error(f"no such task in {options.folder}")
    results = Results(options.results)
    with threadpool_limits(1):
        measure(results, tasks, options)
    show(results, tasks, options.show)


if __name__ == "__main__":
    main()
