"""Where the files of a built-in data set come from: `DEAP_HPO_DATA`, then the cache, then a download."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import platformdirs

from deap_hpo.errors import InputError


def cache_folder() -> Path:
    return platformdirs.user_cache_path("deap_hpo")


@dataclass(frozen=True)
class Source:
    """The published files of a data set."""

    folder: str  # under DEAP_HPO_DATA, and under the cache
    address: str | None  # a file's name is appended to it; None where there is nothing to download
    checksums: Mapping[str, str | None]  # by file name, as "sha256:..."; None where none is published
    advice: str = ""  # what else to say when the files are missing

    def find(self, name: str) -> Path | None:
        """Return the copy on this machine, unchecked."""
        roots = [os.environ.get("DEAP_HPO_DATA"), cache_folder()]
        copies = (Path(root).expanduser() / self.folder / name for root in roots if root)
        return next((copy for copy in copies if copy.is_file()), None)

    def obtain(self, name: str) -> Path:
        """Return the copy on this machine, unchecked, or else a checked download."""
        return self.find(name) or self._download(name)

    def fetch(self, name: str) -> Path:
        """Return the file, which is the published one byte for byte."""
        path = self.find(name)
        if path and not self.is_published(path):
            raise self.wrong_copy(path, "its checksum differs")
        return path or self._download(name)

    def is_published(self, path: Path) -> bool:
        known = self.checksums[path.name]
        return known is None or checksum(path) == known

    def wrong_copy(self, path: Path, reason: str) -> InputError:
        remedy = (
            f"Replace it with {self.address}{path.name}, or remove it." if self.address else "Replace it."
        )
        return InputError(f"{path} is not the published file: {reason}. {remedy}")

    def _download(self, name: str) -> Path:
        if self.address is None:
            raise self._missing("It is not published in this form, so it cannot be downloaded")
        import pooch

        folder = cache_folder() / self.folder
        try:
            return Path(
                pooch.retrieve(self.address + name, self.checksums[name], name, folder, progressbar=True)
            )
        except OSError as error:
            cause = error.strerror or type(error).__name__
            raise self._missing(f"Downloading from {self.address} failed ({cause})") from None
        except ValueError:
            raise self._missing(f"What {self.address}{name} sent has the wrong checksum") from None

    def _missing(self, cause: str) -> InputError:
        names = [name for name in self.checksums if not self.find(name)]
        listed = ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")
        own = Path(os.environ.get("DEAP_HPO_DATA") or "$DEAP_HPO_DATA")
        places = f"{cache_folder() / self.folder} or in {own / self.folder}"
        message = f"Data not found: {listed}. {cause}. Put the files in {places}. {self.advice}"
        return InputError(message.rstrip())


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"


def prepared(name: str, origin: Path, prepare: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Return what `prepare` makes of a file, computed once for that file's content."""
    path = cache_folder() / "prepared" / f"{name}-{checksum(origin)[-16:]}.npz"
    try:
        with path.open("rb") as file:
            return dict(np.load(file))
    except OSError, ValueError, EOFError, BadZipFile:  # absent or damaged
        arrays = prepare()
    with suppress(OSError):  # a full or read-only cache only costs time
        _save_atomically(path, arrays)
    return arrays


def _save_atomically(path: Path, arrays: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        np.savez(draft, **arrays)
        draft.replace(path)
