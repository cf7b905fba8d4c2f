"""Omniglot: 1,623 characters of 50 alphabets, each drawn 20 times.

Lake, Salakhutdinov and Tenenbaum, "Human-level concept learning through probabilistic program
induction", Science 350, 2015.
"""

import hashlib
import re
import sys
import zlib
from functools import partial
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
from PIL import Image

from deap_hpo.datasets.dataset import Dataset, Split
from deap_hpo.datasets.pictures import around_ink
from deap_hpo.datasets.pixels import image_dataset
from deap_hpo.datasets.public.sources import Source, prepared
from deap_hpo.errors import InputError

SOURCE = Source(
    "omniglot",
    "https://github.com/brendenlake/omniglot/raw/master/python/",
    {
        "images_background.zip": "sha256:ad41ab679c8b5d90b271ef46be6987cc81211774a695c29dcc5367b2b26ee640",
        "images_evaluation.zip": "sha256:1f61a8f3366785b057fc117d9228e78a16e3d976c8953b2a10fcc74cf0609cee",
    },
)
# Of the names and pixels of the drawings, so that a repacked archive is recognised too.
CONTENTS = {
    "images_background.zip": "6a06b86e260590cc26b434b0f64914b19d36700f4d85ea7efa75ff1516d9b38d",
    "images_evaluation.zip": "3ac5fddd2b7e13c62d593788a36531447704c1441b5828e6303b65924150770c",
}
DRAWINGS = 20
DRAWN_SIZE = 105
_DRAWING = re.compile(r"images_\w+/(?P<character>[^/]+/character\d+)/\d+_\d+\.png")


def load(size: int = 28, crop: bool = False) -> Dataset:
    """Split each character's drawings 14 / 3 / 3, at `size` pixels a side, with ink as 1."""
    if not 1 <= size <= DRAWN_SIZE:
        raise InputError(f"Omniglot's size lies between 1 and {DRAWN_SIZE} pixels, not {size}.")
    archives = [SOURCE.obtain(name) for name in SOURCE.checksums]
    name = f"omniglot-cropped-{size}" if crop else f"omniglot-{size}"
    parts = [prepared(name, archive, partial(_read, archive, size, crop)) for archive in archives]
    labels = np.concatenate([part["characters"] for part in parts]).tolist()
    pixels = np.concatenate([part["pixels"] for part in parts])
    drawings = Split(pixels, np.arange(len(pixels)) // DRAWINGS)

    random = np.random.RandomState(0)
    rows = np.array([random.permutation(DRAWINGS) + DRAWINGS * label for label in range(len(labels))])
    splits = [drawings.take(random.permutation(part.ravel())) for part in np.split(rows, [14, 17], axis=1)]
    return image_dataset(splits, labels, invert=True, crop=crop)


def _read(path: Path, size: int, crop: bool) -> dict[str, np.ndarray]:
    print(f"Preparing {path.name}, once ...", file=sys.stderr)
    content, pixels, characters = hashlib.sha256(), [], []
    try:
        with ZipFile(path) as archive:
            for drawing in filter(None, map(_DRAWING.fullmatch, sorted(archive.namelist()))):
                image = Image.open(BytesIO(archive.read(drawing[0]))).convert("L")
                content.update(drawing[0].encode() + image.tobytes())
                if crop:
                    image = around_ink(image)
                pixels.append(np.asarray(image.resize((size, size), Image.Resampling.LANCZOS)))
                characters.append(drawing["character"])
    except (BadZipFile, OSError, zlib.error) as error:
        raise SOURCE.wrong_copy(path, f"it cannot be read ({error})") from None
    if content.hexdigest() != CONTENTS[path.name] and not SOURCE.is_published(path):
        raise SOURCE.wrong_copy(path, f"its {len(pixels):,} drawings are not Omniglot's")
    return {"pixels": 255 - np.stack(pixels), "characters": np.array(characters[::DRAWINGS])}
