"""Save Omniglot, shrunk with any of Pillow's filters, as an .npz file with the usual splits."""

import argparse

import numpy as np
from PIL import Image

from deap_hpo.datasets import load_dataset
from deap_hpo.datasets.public.omniglot import DRAWN_SIZE


def shrunk(drawings: np.ndarray, size: int, resampling: Image.Resampling) -> np.ndarray:
    images = (Image.fromarray((255 * drawing[..., 0]).astype(np.uint8)) for drawing in drawings)
    return np.stack([np.asarray(image.resize((size, size), resampling)) for image in images])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", choices=[each.name.lower() for each in Image.Resampling])
    parser.add_argument("file")
    parser.add_argument("--size", type=int, default=28)
    options = parser.parse_args()
    data, resampling = load_dataset("omniglot", size=DRAWN_SIZE), Image.Resampling[options.filter.upper()]
    splits = {"train": data.train, "val": data.validation, "test": data.test}
    arrays = {f"x_{name}": shrunk(split.x, options.size, resampling) for name, split in splits.items()}
    np.savez(options.file, **arrays, **{f"y_{name}": split.y for name, split in splits.items()})


if __name__ == "__main__":
    main()
