"""Race `dh.tune` against other tuners on an idle machine, and print who got there first.

Finished runs are kept and skipped, so a sitting can be cut short and continued. With no runners, only print.
"""

import argparse
import math
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from deap_hpo.errors import InputError, RunError
from tools.race.courses import COURSES
from tools.race.results import Results, Run
from tools.race.runners import OURS, RUNNERS
from tools.race.standings import best_peer, standings
from tools.race.track import race


def measure(results: Results, lengths: dict[str, int], options: argparse.Namespace) -> None:
    """Seed by seed, so that a sitting which is cut short still leaves a balanced sample."""
    runners = list(dict.fromkeys(options.runners + options.again))
    if missing := sorted({RUNNERS[name].needs for name in runners if not find_spec(RUNNERS[name].needs)}):
        raise InputError(f"Cannot import {' or '.join(missing)}. Run: pip install -e '.[race]'")
    with TemporaryDirectory() as folder:
        arrays = {course: Path(folder, f"{course}.npz") for course in lengths}
        for course, path in arrays.items():  # missing data is named now, not an hour into the sitting
            COURSES[course].prepare(path)
        results.forget(lambda run: run.runner in options.again and lengths.get(run.course) == run.length)
        for seed in range(options.seeds):
            for course, length in lengths.items():
                for runner in runners:
                    if (run := Run(course, runner, seed, length)) not in results.curves:
                        print(f"{course}, seed {seed}: {runner} for {length} s", file=sys.stderr)
                        _, target = best_peer(results.by_runner(course, length), COURSES[course].sign)
                        goal = target if options.until_target and runner == OURS else math.nan
                        results.add(run, race(run, arrays[course], goal))


def show(results: Results, lengths: dict[str, int]) -> None:
    for name, length in lengths.items():
        course, curves = COURSES[name], results.by_runner(name, length)
        print(f"### {name}: {course.objective} in {length} s\n")
        print(standings(curves, course.sign, length) if curves else "No runs yet.", end="\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.race", description=__doc__)
    runners: dict[str, Any] = {"nargs": "+", "choices": RUNNERS, "default": [], "metavar": "RUNNER"}
    parser.add_argument("--courses", nargs="+", choices=COURSES, default=list(COURSES))
    parser.add_argument("--runners", **runners, help=f"any of {', '.join(RUNNERS)}")
    parser.add_argument("--again", **runners, help="drop all their seeds on these courses, and run them anew")
    parser.add_argument("--until-target", action="store_true", help="end our runs at the kept peers' target")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seconds", type=int, help="the length of every race; default: each course's own")
    parser.add_argument("--results", type=Path, default=Path(__file__).with_name("curves.csv"))
    options = parser.parse_args()
    if options.seeds < 1 or (options.seconds is not None and options.seconds < 1):
        parser.error("--seeds and --seconds are at least 1")
    lengths = {course: options.seconds or COURSES[course].seconds for course in options.courses}
    try:
        results = Results(options.results)
        if options.runners or options.again:
            measure(results, lengths, options)
    except (InputError, RunError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        print("Interrupted: the finished runs are kept.", file=sys.stderr)
        sys.exit(130)
    show(results, lengths)


if __name__ == "__main__":
    main()
