"""The 1,797 handwritten digits of 8x8 pixels that come with scikit-learn (Alpaydin and Kaynak, 1998)."""

from importlib.metadata import distribution

import numpy as np

from deap_hpo.datasets.dataset import Dataset, Split
from deap_hpo.datasets.pixels import image_dataset
from deap_hpo.datasets.splitting import completed


def load() -> Dataset:
    # Importing scikit-learn takes a second; reading its file takes a hundredth.
    path = distribution("scikit-learn").locate_file("sklearn/datasets/data/digits.csv.gz")
    table = np.loadtxt(str(path), delimiter=",")
    splits = completed({"train": Split(table[:, :-1].reshape(-1, 8, 8), table[:, -1])})
    return image_dataset(splits, list("0123456789"), brightest=16)
