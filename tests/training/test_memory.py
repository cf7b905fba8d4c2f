import ctypes
import sys
from pathlib import Path

import keras
import pytest

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]


def build_model(hp):
    model = keras.Sequential([keras.layers.Dense(hp.Int("units", 3, 300), "softmax")])
    model.compile("sgd", "sparse_categorical_crossentropy")
    return model


def footprint():
    """Return the megabytes in use, and the number of memory maps, of which a process has a limited supply."""
    ctypes.CDLL(None).malloc_trim(0)
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * 4096 / 1e6, len(Path("/proc/self/maps").read_text().splitlines())


def growth(worker, train, warm_up, trainings):
    for number in range(warm_up + trainings):
        if number == warm_up:
            megabytes, maps = footprint()
        train(worker, 1, config={"units": 3 + number})
    return footprint()[0] - megabytes, footprint()[1] - maps


def test_memory_stays_flat_over_200_trainings(trainer, train):
    megabytes, _ = growth(trainer(build_model, epochs=1), train, warm_up=10, trainings=200)
    assert megabytes < 40


def test_compiled_programs_are_freed(trainer, train, always_xla):
    megabytes, maps = growth(trainer(build_model, epochs=1), train, warm_up=5, trainings=20)
    assert megabytes < 20 and maps < 100
