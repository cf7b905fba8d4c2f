"""Data sets: arrays in, arrays out, and no Keras."""

from deap_hpo.datasets.catalogue import BUILT_IN, load_dataset
from deap_hpo.datasets.dataset import Dataset, Split

__all__ = ["BUILT_IN", "Dataset", "Split", "load_dataset"]
