"""One night in Sleep-EDF's format: a file of signals, and a hypnogram of annotations."""

from pathlib import Path

import edfio
import numpy as np

from deap_hpo.datasets.dataset import Split
from deap_hpo.errors import InputError

STAGES = ("W", "N1", "N2", "N3", "REM")
CHANNEL = "EEG Fpz-Cz"
EPOCH_SECONDS = 30
HERTZ = 100
WAKE_MARGIN = 60  # epochs kept on either side of the sleep; the rest of the day would swamp it

_WAKE, _UNSCORED = 0, -1
# Stages 3 and 4 of the older scoring rules are both N3. Movement and "?" stay unscored.
_CLASSES = {f"Sleep stage {mark}": stage for mark, stage in zip("W1234R", (0, 1, 2, 3, 3, 4), strict=True)}


def read_night(signals: Path, hypnogram: Path) -> Split:
    """Return the scored epochs around the sleep, in microvolts, and their stages."""
    epochs = read_epochs(signals)
    stages = read_stages(hypnogram)[: len(epochs)]  # a hypnogram may outlast its recording
    scored = np.flatnonzero(stages != _UNSCORED)
    asleep = np.flatnonzero(stages[scored] != _WAKE)
    if not len(asleep):
        raise InputError(f"{hypnogram} marks no sleep during the recording.")
    kept = scored[max(asleep[0] - WAKE_MARGIN, 0) : asleep[-1] + WAKE_MARGIN + 1]
    return Split(epochs[kept], stages[kept])


def read_epochs(path: Path) -> np.ndarray:
    recording = _open(path)
    if CHANNEL not in recording.labels:
        raise InputError(f"{path} has no channel {CHANNEL!r}, only {', '.join(recording.labels)}.")
    signal = recording.get_signal(CHANNEL)
    if (signal.sampling_frequency, signal.physical_dimension) != (HERTZ, "uV"):
        found = f"{signal.sampling_frequency:g} Hz in {signal.physical_dimension!r}"
        raise InputError(f"{path}: {CHANNEL} must be sampled at {HERTZ} Hz in 'uV', not at {found}.")
    samples, microvolts = EPOCH_SECONDS * HERTZ, signal.data
    return microvolts[: len(microvolts) // samples * samples].reshape(-1, samples, 1)


def read_stages(path: Path) -> np.ndarray:
    """Return the stage of every epoch; one annotation spans many."""
    spans = [
        (int(onset // EPOCH_SECONDS), int((onset + duration) // EPOCH_SECONDS), _CLASSES[text])
        for onset, duration, text in _open(path).annotations
        if duration and text in _CLASSES
    ]
    stages = np.full(max((end for _, end, _ in spans), default=0), _UNSCORED)
    for start, end, stage in spans:
        stages[start:end] = stage
    return stages


def _open(path: Path) -> edfio.Edf:
    try:
        return edfio.read_edf(path)
    except (OSError, ValueError, IndexError) as error:
        raise InputError(f"{path} cannot be read as EDF: {error}") from None
