"""`auto` with one ingredient taken out. Each is a method of the benchmark, such as `auto-no-pausing`."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any
from unittest.mock import patch

import numpy as np

PARTS = "deap_hpo.strategies.surrogate."
ABLATIONS: dict[str, tuple[str, Any]] = {
    "auto-no-surrogate": (PARTS + "promise.Promise.ranked", lambda self, rows: rows.clip(0, 1)),
    "auto-no-breeding": (
        "deap_hpo.strategies.auto.Auto._breed",
        lambda self, encoding, rows, costs: np.random.random((80, encoding.length)),
    ),
    "auto-no-margin": (PARTS + "promise.MARGIN", 0),
    "auto-no-cost": (PARTS + "promise.THRIFT", 0),
    "auto-no-pausing": (PARTS + "curves.SHARES", (1,)),
    "auto-no-trend": (PARTS + "curves.RECENT", 1),
    "auto-no-resting": (PARTS + "pacing.STALLED", 0),
    "auto-no-caution": (PARTS + "curves.Curves.foretell", lambda self, rung: True),
}


def ablated(method: str) -> AbstractContextManager[Any]:
    return patch(*ABLATIONS[method]) if method in ABLATIONS else nullcontext()
