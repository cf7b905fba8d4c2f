import math
import random

import pytest

import deap_hpo as dh
from deap_hpo.history import Facts, History
from deap_hpo.space.space import Space

MARKUP = [
    "<script>",
    "</script><script>window.ran=1</script>",
    "<img src=x onerror='window.ran=1'>",
    "<a href='x'>a</a>",
    "<!--",
    "=1+1",
    "$x$ &amp; %{y}",
    "{{ 6*7 }}",
    "__proto__",
]


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def tuned(tmp_path_factory):
    """A noisy GA run with a conditional parameter, failures, retraining, and text that looks like markup."""
    space = {
        "rate": dh.Float(1e-5, 1e-2, log=True),
        "rule": dh.Choice(["sgd", "adam", None]),
        "momentum": dh.Float(0, 1, when={"rule": "sgd"}),
        "=1+1": dh.Choice(MARKUP),
        **{name: dh.Float(0, 1) for name in MARKUP[:4]},
    }

    def loss(config):
        if config["<script>"] > 0.7:
            raise ValueError(f"{MARKUP[2]} at {config['rate']}")
        return -math.log10(config["rate"]) + (config["rule"] != "sgd") + random.gauss(0, 0.01)

    out = tmp_path_factory.mktemp("runs") / "<b>run"
    every_text = [{"=1+1": text} for text in MARKUP]
    return dh.minimize(
        loss, space, strategy="ga", trials=100, workers=0, out=out, retrain=3, start_from=every_text
    )


@pytest.fixture(scope="session")
def history_of():
    def history_of(space, curve_of, count, objectives=(("val_loss", "min"),), seed=0):
        """Random trials. With several objectives, `curve_of` gives a score for each."""
        rng, space, trials = random.Random(seed), Space(space), {}
        aims = [dh.Objective(*objective) for objective in objectives]
        for number in range(count):
            config = space.active(space.sample(rng))
            curve = curve_of(config)
            scores = curve if len(aims) > 1 else [curve[aims[0].best_epoch(curve)]]
            fitness = tuple(aim.cost(score) for aim, score in zip(aims, scores, strict=True))
            curve = curve[:1] if len(aims) > 1 else curve
            trials[number] = dh.Trial(number, config, "complete", scores[0], fitness, curve=curve)
        return History(Facts(space=space.describe(), objectives=[list(each) for each in objectives]), trials)

    return history_of
