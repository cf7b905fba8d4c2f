"""A generation of paper 1's networks on one GPU: `fit` after `fit`, against `dh.tune` training them as one.

    python -m tools.gpu

`dh.tune` trains the whole generation, and is timed from the call, with starting its worker and saving each
model. The loop would take an hour, so it trains the first few, and its clock leaves out its start.
"""

import argparse
import itertools
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import deap_hpo as dh
from deap_hpo.datasets import load_dataset
from deap_hpo.trials import Config
from tools.throughput import BATCH_SIZE, build_model, draw_networks, with_tune

NUMBER_BYTES = 4
# Passes over a weight in a step. Each rule reads it forwards, backwards and to update it, and writes it. Then
# each moment is read and written. The gradient need never reach memory.
PASSES = {"sgd": 4, "momentum": 6, "rmsprop": 6, "adam": 8}


def timed_fits(networks: list[Config], epochs: int) -> list[tuple[float, float, float]]:
    """For each network its seconds in all, those of a later epoch, and its best accuracy."""
    import keras

    data, measured = load_dataset("omniglot"), []
    x, y, _ = data.train
    keras.ops.ones(1).block_until_ready()
    for network in networks:
        moments = [time.perf_counter()]
        clock = keras.callbacks.LambdaCallback(
            on_epoch_end=lambda *_, moments=moments: moments.append(time.perf_counter())
        )
        model = build_model(dh.HyperParameters(network), input_shape=x.shape[1:], classes=data.classes)
        history = model.fit(x, y, BATCH_SIZE, epochs, 0, [clock], validation_data=data.validation[:2])
        epoch = statistics.median(after - before for before, after in itertools.pairwise(moments))
        measured.append((moments[-1] - moments[0], epoch, max(history.history["val_accuracy"])))
    return measured


def ceilings() -> tuple[float, float]:
    """The card's bytes a second in a large copy, and its operations a second in a large matrix product."""
    import jax

    matrix = jax.random.normal(jax.random.key(0), (16384, 16384))

    def seconds(function: Callable[[Any], Any]) -> float:
        compiled, times = jax.jit(function), []
        for _ in range(10):
            started = time.perf_counter()
            for _ in range(5):
                result = compiled(matrix)
            result.block_until_ready()
            times.append((time.perf_counter() - started) / 5)
        return statistics.median(times)

    return 2 * matrix.nbytes / seconds(lambda m: m + 1), 2 * len(matrix) ** 3 / seconds(lambda m: m @ m)


def least_work(networks: list[Config]) -> tuple[float, float]:
    """The bytes and operations that one epoch of these networks needs, unpadded."""
    data = load_dataset("omniglot")
    rows, checked, inputs = len(data.train.y), len(data.validation.y), data.train.x[0].size
    moved = operations = 0.0
    for network in networks:
        widths = [inputs, *[network["units"]] * network["layers"], data.classes]
        weights = sum(above * below for above, below in itertools.pairwise(widths))
        passes = (PASSES[network["rule"]] * rows + checked) / BATCH_SIZE
        moved += NUMBER_BYTES * (weights * passes + inputs * rows)
        operations += 2 * (weights * (3 * rows + checked) - inputs * network["units"] * rows)
    return moved, operations


def in_own_process(function: Callable[..., Any], *args: Any) -> Any:
    """So that nothing compiled, and no memory of the card, is left for the next measurement."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *args).result()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.gpu", description=__doc__)
    parser.add_argument("--networks", type=int, default=100)
    parser.add_argument("--sample", type=int, default=6, help="how many of them the loop trains")
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    os.environ.update(KERAS_BACKEND="jax", DEAP_HPO_STACK="1")
    networks, epochs = draw_networks(options.networks, options.seed), options.epochs
    moved, operations = least_work(networks)

    started = time.perf_counter()
    scores = with_tune(networks, epochs, workers=1)
    ours = time.perf_counter() - started
    print(f"dh.tune: {ours:.1f} s for {len(networks)} networks of {epochs} epochs", flush=True)

    fits = in_own_process(timed_fits, networks[: options.sample], epochs)
    for network, score, (seconds, epoch, accuracy) in zip(networks, scores, fits, strict=False):
        print(f"fit: {seconds:.1f} s, {epoch:.3f} s an epoch, {accuracy:.1%} (ours {score:.1%}): {network}")
    loop = len(networks) * statistics.fmean(seconds for seconds, _, _ in fits)
    print(f"At that rate the loop takes {loop:.0f} s, which is {loop / ours:.1f} times as long.", flush=True)

    bandwidth, rate = in_own_process(ceilings)
    print(f"An epoch moves {moved / 1e9:.0f} GB: {moved / bandwidth:.4f} s at {bandwidth / 1e12:.2f} TB/s.")
    print(f"It does {operations / 1e12:.2f} TFLOP: {operations / rate:.4f} s at {rate / 1e12:.0f} TFLOP/s.")


if __name__ == "__main__":
    main()
