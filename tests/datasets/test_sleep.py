"""The signal files here are constructed: each epoch is flat, at a level that tells where it came from."""

from zipfile import ZipFile

import edfio
import numpy as np
import pytest

from deap_hpo.datasets import Split, load_dataset
from deap_hpo.datasets.public import sleep
from deap_hpo.datasets.public.edf import read_night, read_stages
from deap_hpo.datasets.public.sources import checksum
from deap_hpo.errors import InputError


def write_signals(path, levels, channel="EEG Fpz-Cz"):
    eeg = np.repeat(np.asarray(levels, float), 3000)
    signals = [
        edfio.EdfSignal(np.zeros(len(levels) * 30), 1, label="Event marker", physical_range=(-1, 1)),
        edfio.EdfSignal(eeg, 100, label=channel, physical_dimension="uV", physical_range=(-192, 192)),
    ]
    edfio.Edf(signals, data_record_duration=30).write(path)
    return path


def write_hypnogram(path, marks):
    notes = [edfio.EdfAnnotation(30 * epoch, 30, f"Sleep stage {mark}") for epoch, mark in enumerate(marks)]
    edfio.Edf([], annotations=notes).write(path)
    return path


def write_study(folder, subjects):
    folder.mkdir()
    for subject in range(subjects):
        for night in (1, 2):
            write_signals(folder / f"SC4{subject:02}{night}E0-PSG.edf", [subject * 20] * 6)
            write_hypnogram(folder / f"SC4{subject:02}{night}EC-Hypnogram.edf", "W1234R")
    return folder


def test_a_night_keeps_its_scored_epochs_and_half_an_hour_of_wake_on_each_side(tmp_path):
    signals = write_signals(tmp_path / "signals.edf", range(80))
    night = read_night(signals, write_hypnogram(tmp_path / "stages.edf", "W" * 70 + "12?34R" + "W" * 20))
    assert list(night.y) == [0] * 60 + [1, 2, 3, 3, 4] + [0] * 4
    np.testing.assert_allclose(night.x[:, 0, 0], [*range(10, 72), *range(73, 80)], atol=0.01)


def test_windows_count_every_epoch_once_and_scale_it():
    x, y, weight = sleep.windows([Split(np.arange(7.0).reshape(7, 1, 1) * 20, np.arange(7))], 3)
    assert y.tolist() == [[0, 1, 2], [3, 4, 5], [4, 5, 6]]
    assert list(y[weight == 1]) == list(range(7))
    assert np.array_equal(x[..., 0, 0], np.minimum(y, 5))


def test_sleep_edf_is_downloaded_by_its_manifest_and_split_by_subject(site):
    study = write_study(site / "sleep-cassette", 5)
    lines = [
        f"{checksum(file).removeprefix('sha256:')} sleep-cassette/{file.name}\n" for file in study.iterdir()
    ]
    (site / "SHA256SUMS.txt").write_text("".join(lines))
    data = load_dataset("sleep-edf", subjects=4, window=3)
    people = [set(split.x.round().ravel()) for split in (data.train, data.validation, data.test)]
    assert list(map(len, people)) == [2, 1, 1] and set.union(*people) == {0, 1, 2, 3}
    assert (data.train.x.shape, data.train.y.shape, data.classes) == ((8, 3, 3000, 1), (8, 3), 5)

    write_signals(study / "SC4041E0-PSG.edf", [0] * 6)
    with pytest.raises(InputError, match=r"SC4041E0-PSG\.edf sent has the wrong checksum"):
        load_dataset("sleep-edf", subjects=5, window=3)


def test_a_users_folder_of_recordings(tmp_path):
    study = write_study(tmp_path / "study", 3)
    assert len(load_dataset(str(study), window=6).train.y) == 2
    with pytest.raises(InputError, match="too short"):
        load_dataset(str(study))
    write_signals(study / "SC4001E0-PSG.edf", [0] * 6, channel="EEG C3")
    with pytest.raises(InputError, match="no channel 'EEG Fpz-Cz'"):
        load_dataset(str(study), window=6)
    (study / "SC4001E0-PSG.edf").write_text("not EDF")
    with pytest.raises(InputError, match="cannot be read as EDF"):
        load_dataset(str(study), window=6)
    (study / "SC4001EC-Hypnogram.edf").unlink()
    with pytest.raises(InputError, match="has no hypnogram"):
        load_dataset(str(study), window=6)


@pytest.mark.parametrize(
    ("name", "message"), [("sleep-edf", "SHA256SUMS.txt"), ("sleep-sample", "use sleep-edf")]
)
def test_missing_sleep_data_is_explained(name, message):
    with pytest.raises(InputError, match=message):
        load_dataset(name)


def test_real_hypnograms_give_deepsleepnets_counts(real_data, tmp_path):
    with ZipFile(real_data("sleep-edf/hypnograms.zip")) as archive:
        archive.extractall(tmp_path / "real")
    hypnograms = sorted((tmp_path / "real").iterdir())
    signals = write_signals(tmp_path / "signals.edf", np.zeros(2650))
    assert list(np.bincount(read_night(signals, hypnograms[0]).y)) == [188, 58, 250, 220, 125]
    assert all(set(read_stages(file)) >= {0, 1, 2, 3, 4} for file in hypnograms)


def test_the_real_sample_is_split_by_time(real_data):
    with np.load(real_data("sleep-eeg-sample/dynamo-segment.npz")) as file:
        stages = file["y"]
    data = load_dataset("sleep-sample")
    counted = [y[weight == 1] for _, y, weight in (data.train, data.validation, data.test)]
    assert np.array_equal(np.concatenate(counted), stages)
    assert [len(set(part)) for part in counted] == [5, 4, 2]
