"""The search that the benchmarks drive: its trials sleep, and write down when they ran and were recorded.

Usage: sleepy_search.py LOG_FOLDER SHORTEST LONGEST SEARCH_OPTIONS_AS_JSON
"""

import json
import sys
import time
from pathlib import Path

import deap_hpo as dh

logs, shortest, longest = Path(sys.argv[1]), float(sys.argv[2]), float(sys.argv[3])


def note(log: str, *fields: object) -> None:
    with (logs / log).open("a") as file:
        file.write(json.dumps(fields) + "\n")


def objective(config: dict[str, float]) -> float:
    seconds = shortest + (longest - shortest) * config["nap"]
    note("started", time.time(), seconds)
    time.sleep(seconds)
    return (config["x"] - 1) ** 2 + (config["y"] + 2) ** 2


options = json.loads(sys.argv[4])
if options["strategy"] == "random":  # one generation, so that work is available until the end
    options["strategy"] = dh.strategies.RandomSearch(population=options["trials"])
dh.minimize(
    objective,
    {"x": dh.Float(-5, 5), "y": dh.Float(-5, 5), "nap": dh.Float(0, 1)},
    on_trial=lambda trial: note("recorded", trial.number, trial.score, time.time(), time.process_time()),
    **options,
)
