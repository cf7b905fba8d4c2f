"""From what the user names, a built-in data set or a path, to a `Dataset`."""

import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from deap_hpo.datasets.dataset import Dataset
from deap_hpo.datasets.splitting import subsample
from deap_hpo.errors import InputError, unknown

# Name: the loader, imported only when it is needed, and a description.
_CATALOGUE = {
    "digits": ("public.digits:load", "1,797 handwritten digits of 8x8 pixels; needs no download"),
    "omniglot": ("public.omniglot:load", "32,460 drawings of 1,623 characters from 50 alphabets"),
    "mnist": ("public.idx:mnist", "70,000 handwritten digits"),
    "fashion-mnist": ("public.idx:fashion_mnist", "70,000 pictures of 10 kinds of clothing"),
    "emnist": (
        "public.idx:emnist",
        "EMNIST Balanced: 131,600 digits and letters in 47 classes; a 562 MB download",
    ),
    "emnist-balanced-subset": ("public.idx:emnist_subset", "9,424 images of EMNIST Balanced"),
    "sleep-edf": ("public.sleep:sleep_edf", "sleep stages from the EEG of 20 people, split by subject"),
    "sleep-sample": (
        "public.sleep:sample",
        "84 minutes of one person's EEG, for trying code; needs a local copy",
    ),
}
BUILT_IN = {name: description for name, (_, description) in _CATALOGUE.items()}
_TABLES = ("", ".csv", ".tsv", ".txt", ".data")
_CAPS = {"train_size": "train", "validation_size": "validation"}  # options of every data set


def load_dataset(source: str, /, *, target: str | None = None, **options: Any) -> Dataset:
    """Load a built-in data set, an .npz file, a table with its `target` column, or a folder.

    `train_size` and `validation_size` cap those splits; other options are the loader's own.
    """
    name, arguments = _choose_loader(source, target)
    if target is not None and name != "tables.table:load":
        raise InputError(f"--target names a column of a table, and {source} is not a table.")
    loader = partial(resolve_name(f"deap_hpo.datasets.{name}"), *arguments)
    _check_options(options, loader)
    try:
        dataset = loader(**{key: value for key, value in options.items() if key not in _CAPS})
    except (PermissionError, FileNotFoundError) as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    for option, split in _CAPS.items():
        if option in options:
            dataset = replace(dataset, **{split: subsample(getattr(dataset, split), options[option])})
    return dataset


def _choose_loader(source: str, target: str | None) -> tuple[str, list[Any]]:
    """A built-in name comes first; a folder of the same name is ./name."""
    if source in _CATALOGUE:
        return _CATALOGUE[source][0], []
    path = Path(source).expanduser()
    suffix = path.suffix.lower()
    if not source or not path.exists():
        if suffix or os.sep in source:
            raise InputError(f"{path} does not exist.")
        raise unknown("data set", source, BUILT_IN)
    if path.is_dir():
        return "public.sleep:load" if any(path.glob("*-PSG.edf")) else "pictures:load", [path]
    if suffix == ".npz":
        return "arrays:load", [path]
    if suffix not in _TABLES:
        raise InputError(
            f"{path} is not a table ({', '.join(_TABLES[1:])}), an .npz file or a folder of images."
        )
    return "tables.table:load", [path, target]


def _check_options(options: Mapping[str, Any], loader: Callable[..., Dataset]) -> None:
    """An option has the type that the loader declares, and numbers count from 1."""
    types = {name: option.annotation for name, option in inspect.signature(loader).parameters.items()}
    types |= dict.fromkeys(_CAPS, int)
    for name, value in options.items():
        if name not in types:
            raise unknown("data option", name, types)
        if isinstance(value, bool) != (types[name] is bool) or not isinstance(value, types[name]):
            expected = getattr(types[name], "__name__", types[name])
            raise InputError(f"The data option {name} takes {expected}, not {value!r}.")
        if type(value) is int and value < 1:
            raise InputError(f"The data option {name} is at least 1, not {value}.")
