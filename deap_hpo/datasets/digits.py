"""The 1,797 handwritten digits of 8x8 pixels that come with scikit-learn (Alpaydin and Kaynak, 1998)."""

from importlib.metadata import distribution

import numpy as np

from deap_hpo.datasets.dataset import Dataset, Split
from deap_hpo.datasets.pixels import image_dataset
from deap_hpo.datasets.splitting import hold_out


def load() -> Dataset:
    # Importing scikit-learn takes a second; reading its file takes a hundredth.
    path = distribution("scikit-learn").locate_file("sklearn/datasets/data/digits.csv.gz")
    table = np.loadtxt(str(path), delimiter=",")
    rest, test = hold_out(Split(table[:, :-1].reshape(-1, 8, 8), table[:, -1]), 0.2)
    train, validation = hold_out(rest, 0.25)
    return image_dataset([train, validation, test], list("0123456789"), brightest=16)
