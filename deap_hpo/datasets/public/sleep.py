"""Sleep stages from one EEG channel: windows of consecutive 30-second epochs, with a stage for each.

Sleep-EDF: Kemp et al., IEEE Transactions on Biomedical Engineering 47(9), 2000, from PhysioNet
(Goldberger et al., 2000). The sample: Stokes et al., Sleep, 2022, from the Prerau Lab's DYNAM-O.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from deap_hpo.datasets.arrays import standardised
from deap_hpo.datasets.dataset import Dataset, Split
from deap_hpo.datasets.public.edf import STAGES, read_night
from deap_hpo.datasets.public.sources import Source
from deap_hpo.errors import InputError

# PhysioNet's own list names the recordings and gives their checksums.
MANIFEST = Source(
    "sleep-edf",
    "https://physionet.org/files/sleep-edfx/1.0.0/",
    {"SHA256SUMS.txt": None},
    advice="The SC4*.edf recordings, from sleep-cassette/ at that address, belong in the same folder.",
)
SAMPLE = Source(
    "sleep-eeg-sample",
    None,
    {"dynamo-segment.npz": "sha256:4945aa47bbecfc9060473005e36f6ba193d93bf0f79675645dc7a9ccf16dfee3"},
    advice="For sleep data that can be downloaded, use sleep-edf.",
)
SCALING: dict[str, Any] = {"kind": "arrays", "mean": 0, "deviation": 20, "clip": 5}  # from microvolts
_LISTED = re.compile(r"^([0-9a-f]{64})\s+sleep-cassette/(SC4\w{5}-(?:PSG|Hypnogram)\.edf)\s*$", re.MULTILINE)
# A name such as SC4012E0-PSG.edf opens with the study and subject (SC401), then the night (2).
_SUBJECT, _NIGHT = slice(5), slice(7)


def sleep_edf(subjects: int = 20, window: int = 100) -> Dataset:
    """Load the first subjects of the sleep-cassette study, which has 78."""
    manifest = MANIFEST.fetch("SHA256SUMS.txt")
    listed = {name: digest for digest, name in _LISTED.findall(manifest.read_text("ascii", "replace"))}
    if not listed:
        raise MANIFEST.wrong_copy(manifest, "it lists no recordings")
    everyone = _subjects(listed)
    if not 3 <= subjects <= len(everyone):
        raise InputError(f"The data option subjects lies between 3 and {len(everyone)}, not {subjects}.")
    wanted = {name: f"sha256:{listed[name]}" for name in listed if name[_SUBJECT] in everyone[:subjects]}
    recordings = Source(MANIFEST.folder, f"{MANIFEST.address}sleep-cassette/", wanted)
    return _by_subject([recordings.fetch(name) for name in wanted], window)


def load(folder: Path, window: int = 100) -> Dataset:
    """Load a user's recordings, which are named and laid out as Sleep-EDF's."""
    return _by_subject(sorted(folder.glob("*.edf")), window)


def sample(window: int = 10) -> Dataset:
    """One person's 167 epochs, split by time: the first half trains, a quarter validates, the last tests."""
    with np.load(SAMPLE.fetch("dynamo-segment.npz")) as file:
        segment = Split(file["x"], file["y"])
    epochs = len(segment.y)
    parts = np.split(np.arange(epochs), [epochs // 2, epochs * 3 // 4])
    return _dataset([windows([segment.take(part)], window) for part in parts])


def windows(nights: Iterable[Split], size: int) -> Split:
    """Cut each night into windows. Its last one reaches back, and the epochs that it repeats weigh 0."""
    parts = []
    for night in nights:
        epochs = len(night.y)
        if epochs < size:
            raise InputError(
                f"A stretch of {epochs} epochs is too short for the data option window = {size}."
            )
        starts = np.arange(0, epochs, size)[:, None]
        rows = np.minimum(starts, epochs - size) + np.arange(size)
        x = standardised(night.x, SCALING | {"shape": night.x.shape[1:]})
        parts.append((x[rows], night.y[rows].astype(np.int32), (rows >= starts).astype(np.float32)))
    return Split(*map(np.concatenate, zip(*parts, strict=True)))


def _by_subject(files: Sequence[Path], window: int) -> Dataset:
    """Keep each person's nights together: 70% of the people train, 15% validate and 15% test."""
    signals = [file for file in files if file.name.endswith("-PSG.edf")]
    hypnograms = {file.name[_NIGHT]: file for file in files if file.name.endswith("-Hypnogram.edf")}
    for signal in signals:
        if signal.name[_NIGHT] not in hypnograms:
            raise InputError(f"{signal} has no hypnogram, {signal.name[_NIGHT]}?-Hypnogram.edf, beside it.")
    subjects = np.random.RandomState(0).permutation(_subjects(file.name for file in signals))
    if len(subjects) < 3:
        raise InputError(f"A split by subject needs recordings of 3 people, and there are {len(subjects)}.")
    held = max(round(0.15 * len(subjects)), 1)
    splits = []
    for group in np.split(subjects, [-2 * held, -held]):
        own = [signal for signal in signals if signal.name[_SUBJECT] in group]
        splits.append(windows((read_night(file, hypnograms[file.name[_NIGHT]]) for file in own), window))
    return _dataset(splits)


def _subjects(names: Iterable[str]) -> list[str]:
    return sorted({name[_SUBJECT] for name in names})


def _dataset(splits: Sequence[Split]) -> Dataset:
    train, validation, test = splits
    preprocessing = SCALING | {"shape": list(train.x.shape[1:]), "labels": list(STAGES)}
    return Dataset(train, validation, test, len(STAGES), preprocessing)
