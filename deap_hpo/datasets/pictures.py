"""A user's image files: a folder for each class, perhaps under train/, validation/ and test/."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from deap_hpo.datasets.dataset import Dataset, Split
from deap_hpo.datasets.pixels import image_dataset, scaled
from deap_hpo.datasets.splitting import SPLIT_NAMES, completed
from deap_hpo.errors import InputError

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
MAX_VALUES = 2_000_000_000  # images times pixels times channels: 8 GB
MARGIN = 0.1  # on each side of cropped ink, so that augmentation has room to move it
_SURVEYED = 100  # training images whose size and colour decide the shape


def load(folder: Path, size: int = 32) -> Dataset:
    """Shrink the images until their longer side is `size` pixels at most."""
    subfolders = {child.name.lower(): child for child in _children(folder)}
    roots = {
        role: subfolders[name] for role, names in SPLIT_NAMES.items() for name in names if name in subfolders
    }
    if "train" not in roots or not _children(roots["train"]):
        roots = {"train": folder}
    found = {role: _by_class(root) for role, root in roots.items()}
    labels = list(found["train"])
    if len(labels) < 2:
        raise InputError(f"{roots['train']} needs a subfolder of images for each of two or more classes.")

    given = {role: _numbered(classes, labels, roots[role]) for role, classes in found.items() if classes}
    splits = completed(given)
    shape = _common_shape(splits[0].x[:_SURVEYED], size)
    _check_size(sum(len(split.x) for split in splits), shape)
    return image_dataset([Split(_read_all(files, shape), y) for files, y, _ in splits], labels)


def read_inputs(files: Sequence[Path], preprocessing: dict[str, Any]) -> np.ndarray:
    """Prepare image files as the training images were."""
    _check_size(len(files), preprocessing["shape"])
    pixels = _read_all(files, preprocessing["shape"], preprocessing.get("crop", False))
    return scaled(255 - pixels if preprocessing["invert"] else pixels)


def around_ink(drawing: Image.Image) -> Image.Image:
    """Return the square around a dark drawing, so that its place and size on the page no longer matter."""
    page = ImageOps.autocontrast(drawing.convert("L"))  # pencil becomes black, and grey paper white
    ink = page.crop(page.point(lambda grey: grey < 128).getbbox())
    ink.thumbnail((1024, 1024))  # or the square around a long strip would fill the memory
    side = round(max(ink.size) * (1 + 2 * MARGIN))
    square = Image.new("L", (side, side), "white")
    square.paste(ink, ((side - ink.width) // 2, (side - ink.height) // 2))
    return square


def image_files(folder: Path) -> list[Path]:
    """Return the images at any depth, but for hidden ones."""
    files = (file for file in folder.rglob("*") if file.suffix.lower() in SUFFIXES and file.is_file())
    return sorted(file for file in files if not any(map(_is_hidden, file.relative_to(folder).parts)))


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _children(folder: Path) -> list[Path]:
    return sorted(child for child in folder.iterdir() if child.is_dir() and not _is_hidden(child.name))


def _by_class(root: Path) -> dict[str, list[Path]]:
    return {child.name: files for child in _children(root) if (files := image_files(child))}


def _numbered(classes: dict[str, list[Path]], labels: list[str], root: Path) -> Split:
    if stray := [name for name in classes if name not in labels]:
        raise InputError(f"{root / stray[0]} is a class with no training images.")
    files = np.array([file for files in classes.values() for file in files], object)
    return Split(files, np.repeat([labels.index(name) for name in classes], list(map(len, classes.values()))))


def _common_shape(files: Sequence[Path], size: int) -> list[int]:
    sizes, coloured = [], False
    for image in map(_open, files):
        sizes.append((image.height, image.width))
        coloured = coloured or bool(np.ptp(np.asarray(image.resize((32, 32))), axis=-1).any())
    usual = np.median(sizes, axis=0)
    height, width = np.maximum(np.round(usual * min(size / usual.max(), 1)), 1)
    return [int(height), int(width), 3 if coloured else 1]


def _check_size(images: int, shape: Sequence[int]) -> None:
    if images * int(np.prod(shape)) > MAX_VALUES:
        raise InputError(f"{images:,} images shaped {tuple(shape)} pass the limit of {MAX_VALUES:,} values.")


def _read_all(files: Sequence[Path], shape: Sequence[int], crop: bool = False) -> np.ndarray:
    height, width, channels = shape
    pixels = np.empty((len(files), *shape), np.uint8)
    for row, file in enumerate(files):
        image = around_ink(_open(file)) if crop else _open(file, at_least=4 * max(height, width))
        image = image.convert("L" if channels == 1 else "RGB")
        pixels[row] = np.asarray(image.resize((width, height), Image.Resampling.LANCZOS)).reshape(shape)
    return pixels


def _open(path: Path, at_least: int | None = None) -> Image.Image:
    """Return the picture as a viewer shows it: upright, in 8-bit colour, on white."""
    try:
        with Image.open(path) as file:
            if at_least:
                file.draft(None, (at_least, at_least))  # a JPEG decodes much faster at a fraction of its size
            image = ImageOps.exif_transpose(file)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path} cannot be read as an image: {error}") from None
    if image.mode.startswith("I"):  # 16 bits, which converting would clip
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
