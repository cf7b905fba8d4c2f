"""Trainings an hour on Omniglot: a plain `model.fit` loop, that loop in a process a core, and `dh.tune`.

All three train the same networks from paper 1's first space, validate after every epoch, and are timed from
the start of their processes. Run it on an idle machine: python tools/throughput.py
"""

import argparse
import multiprocessing
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import deap_hpo as dh
from deap_hpo.datasets import load_dataset
from deap_hpo.execution.hardware import Share, share_out
from deap_hpo.trials import Config

BATCH_SIZE = 100


def draw_networks(count: int, seed: int) -> list[Config]:
    rng = random.Random(seed)
    networks: list[Config] = []
    while len(networks) < count:
        network = {
            "layers": rng.randint(1, 8),
            "units": rng.randint(32, 128),
            "activation": rng.choice(["relu", "leaky_relu", "elu", "selu"]),
            "rule": rng.choice(["sgd", "momentum", "rmsprop", "adam"]),
        }
        if network not in networks:
            networks.append(network)
    return networks


def build_model(hp: dh.HyperParameters, **shapes: Any) -> Any:
    from deap_hpo.models import dense  # imports Keras, which only the processes that train should do

    return dense.build_model(hp, **shapes)


def fit_loop(waiting: Any, scores: Any, epochs: int, share: Share | None) -> None:
    if share is not None:
        os.environ.update(share.environment())  # one thread; pinned to a core, `fit` would be slower
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    data = load_dataset("omniglot")
    x, y, _ = data.train
    for network in iter(waiting.get, None):
        model = build_model(dh.HyperParameters(network), input_shape=x.shape[1:], classes=data.classes)
        history = model.fit(x, y, BATCH_SIZE, epochs, verbose=0, validation_data=data.validation[:2])
        scores.put(max(history.history["val_accuracy"]))


def with_fit(networks: list[Config], epochs: int, shares: list[Share] | list[None]) -> list[float]:
    """Each process takes the next network when it is free, as the workers of `dh.tune` do."""
    context = multiprocessing.get_context("spawn")
    waiting, scores = context.Queue(), context.Queue()
    for network in [*networks, *[None] * len(shares)]:
        waiting.put(network)
    processes = [context.Process(target=fit_loop, args=(waiting, scores, epochs, each)) for each in shares]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    return [scores.get(timeout=1) for _ in networks]


def with_tune(networks: list[Config], epochs: int, workers: int) -> list[float]:
    data = load_dataset("omniglot")
    with tempfile.TemporaryDirectory() as folder:
        run = dh.tune(
            partial(build_model, input_shape=data.train.x.shape[1:], classes=data.classes),
            *data.train[:2],
            validation_data=data.validation[:2],
            epochs=epochs,
            batch_size=BATCH_SIZE,
            strategy="random",
            start_from=networks,
            trials=len(networks),
            workers=workers,
            out=folder,
            progress=False,
            report=False,
        )
    if [trial.config for trial in run.trials] != networks:
        raise RuntimeError("dh.tune trained other networks than it was given.")
    if cut := sum(len(trial.curve) < epochs for trial in run.trials):
        print(f"Note: dh.tune ended {cut} trainings early, as they diverged. The loops train on.")
    return [trial.score or 0.0 for trial in run.trials]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", type=int, default=20)
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--workers", type=int, help="default: one for each core")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    networks, shares = draw_networks(options.networks, options.seed), share_out(options.workers)
    load_dataset("omniglot")  # prepared and cached before any clock starts
    ways: dict[str, Callable[[], list[float]]] = {
        "dh.tune": partial(with_tune, networks, options.epochs, len(shares)),
        "fit, one process": partial(with_fit, networks, options.epochs, [None]),
        f"fit, {len(shares)} processes": partial(with_fit, networks, options.epochs, shares),
    }
    print(f"{options.networks} networks, {options.epochs} epochs, {len(shares)} workers\n")
    print(
        "| | Seconds | Trainings an hour | Mean best accuracy | dh.tune is faster by |\n" + "| --- " * 5 + "|"
    )
    seconds = {}
    for name, way in ways.items():
        started = time.perf_counter()
        accuracy = statistics.fmean(way())
        seconds[name] = time.perf_counter() - started
        rate, gain = 3600 * len(networks) / seconds[name], seconds[name] / seconds["dh.tune"]
        print(f"| {name} | {seconds[name]:.0f} | {rate:.0f} | {accuracy:.1%} | {gain:.2f}x |", flush=True)


if __name__ == "__main__":
    main()
