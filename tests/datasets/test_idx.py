import gzip
import struct
from zipfile import ZipFile

import numpy as np
import pytest

from deap_hpo.datasets import load_dataset
from deap_hpo.datasets.public import idx
from deap_hpo.errors import InputError

IMAGES = np.arange(24 * 9, dtype=np.uint8).reshape(24, 3, 3)
LABELS = np.arange(24, dtype=np.uint8) % 2
ARRAYS = (IMAGES[:18], LABELS[:18], IMAGES[18:], LABELS[18:])


def packed(array):
    return gzip.compress(
        struct.pack(f">{array.ndim + 1}I", 2048 + array.ndim, *array.shape) + array.tobytes()
    )


def test_mnist_validates_on_a_sixth_of_its_training_set(site, publish):
    files = [site / name for name in idx.MNIST.checksums]
    for file, array in zip(files, ARRAYS, strict=True):
        file.write_bytes(packed(array))
    publish(idx, "MNIST", files)
    data = load_dataset("mnist")
    assert (len(data.train.y), len(data.validation.y)) == (15, 3)
    np.testing.assert_allclose(data.test.x[..., 0], IMAGES[18:] / 255, rtol=1e-6)


def test_emnist_is_turned_upright_and_its_subset_is_its_tail(site, publish, monkeypatch):
    with ZipFile(site / "gzip.zip", "w") as archive:
        for name, array in zip(idx.EMNIST_SUBSET.checksums, ARRAYS, strict=True):
            archive.writestr(f"gzip/{name}", packed(array))
    publish(idx, "EMNIST", [site / "gzip.zip"])
    monkeypatch.setattr(idx, "SUBSET_ROWS", (12, 2))
    whole, subset = load_dataset("emnist"), load_dataset("emnist-balanced-subset")
    np.testing.assert_allclose(whole.test.x[0, ..., 0], IMAGES[18].T / 255, rtol=1e-6)
    assert np.array_equal(subset.test.x, whole.test.x[-2:])
    assert (whole.classes, len(subset.train.y)) == (47, 10)


def test_other_files_under_mnists_names_are_refused(tmp_path):
    (tmp_path / "data/mnist").mkdir(parents=True)
    (tmp_path / "data/mnist/train-images-idx3-ubyte.gz").write_bytes(packed(IMAGES))
    with pytest.raises(InputError, match="not the published file"):
        load_dataset("mnist")


def test_the_subset_never_stands_in_for_emnist(real_data):
    if (real_data("emnist/balanced-subset").parent / "gzip.zip").exists():
        pytest.skip("all of EMNIST is here")
    with pytest.raises(InputError, match=r"Data not found: gzip\.zip"):
        load_dataset("emnist")


@pytest.mark.parametrize(
    ("name", "folder", "rows", "classes"),
    [
        ("mnist", "mnist", [50_000, 10_000, 10_000], 10),
        ("fashion-mnist", "fashion-mnist", [50_000, 10_000, 10_000], 10),
        ("emnist-balanced-subset", "emnist/balanced-subset", [7600, 1520, 304], 47),
    ],
)
def test_real_files(real_data, name, folder, rows, classes):
    real_data(folder)
    data = load_dataset(name)
    assert [split.x.shape for split in (data.train, data.validation, data.test)] == [
        (n, 28, 28, 1) for n in rows
    ]
    assert len(set(data.train.y)) == data.classes == classes
    if name != "fashion-mnist":
        one = data.train.x[data.train.y == 1].mean(axis=0)
        assert one[:, 14].sum() > 2 * one[14, :].sum()  # a 1 stands upright
