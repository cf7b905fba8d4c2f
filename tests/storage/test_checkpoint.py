import errno
import math
import os
import resource
import subprocess
import sys

import h5py
import pytest

import deap_hpo as dh
from deap_hpo.storage import folder as run_folder
from deap_hpo.testing import SPACE, bowl, story
from deap_hpo.trials import Trial


def search(folder, function=bowl, space=SPACE, **options):
    return dh.minimize(
        function,
        space,
        **{"strategy": "pso", "trials": 30, "report": False, "workers": 0, "out": folder} | options,
    )


def test_everything_reads_back_from_the_checkpoint_and_from_the_journal(tmp_path):
    def odd(config):
        if config["text"] is None:
            raise ValueError("NUL \0, a lone surrogate \ud800, " + "long " * 20_000)
        return math.nan if config["x"] < 0.1 else config["x"]

    space = {"x": dh.Float(0, 1), "text": dh.Choice(["a/b", "\0", "ü", None, True])}
    live = []
    run = search(tmp_path, odd, space, on_trial=lambda trial: live.append(dh.load(tmp_path)))
    for stored in (live[-1], dh.load(tmp_path)):
        assert repr(stored.trials) == repr(run.trials)
        assert repr([t.logs for t in stored.trials]) == repr([t.logs for t in run.trials])
        assert stored.generations == run.generations[: len(stored.generations)] != []
        assert (stored.space, stored.settings) == (run.space, run.settings)
    assert repr(sorted(dh.load(tmp_path).history.state.items())) == repr(sorted(run.history.state.items()))


def test_plain_h5py_reads_a_finished_run(tmp_path):
    run = search(tmp_path)
    assert not (tmp_path / "journal.jsonl").exists()
    with h5py.File(tmp_path / "checkpoint.h5") as file:
        assert (file.attrs["format"], file.attrs["version"]) == ("deap_hpo", 1)
        assert file["trials/score"][()].tolist() == [trial.score for trial in run.trials]
        assert file["state/velocities"].shape == file["state/population.genes"].shape


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def foreign(path):
    with h5py.File(path, "w") as file:
        file["weights"] = [1, 2, 3]


def newer(path):
    with h5py.File(path, "r+") as file:
        file.attrs["version"] = 99


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (cut_short, "damaged"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_text("a,b\n1,2\n"), "not a checkpoint"),
        (foreign, "not a deap_hpo checkpoint"),
        (newer, "version 99, from a newer"),
    ],
)
def test_a_checkpoint_that_cannot_be_read_is_named_and_left_untouched(tmp_path, spoil, message):
    search(tmp_path)
    spoil(path := tmp_path / "checkpoint.h5")
    before = path.read_bytes()
    for action in (dh.load, search):
        with pytest.raises(dh.InputError, match=message):
            action(tmp_path)
    assert path.read_bytes() == before


def test_someone_elses_model_is_never_overwritten(tmp_path):
    (tmp_path / "best.keras").write_text("precious")
    with pytest.raises(dh.InputError, match="another folder"):
        search(tmp_path)


def test_a_journal_line_cut_by_a_kill_is_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(run_folder.RunFolder, "_finish", lambda *arguments: None)
    search(tmp_path, trials=5)
    journal = (tmp_path / "journal.jsonl").read_bytes()
    (tmp_path / "journal.jsonl").write_bytes(journal[: journal.rindex(b'"trial"') + 30])
    assert len(dh.load(tmp_path).trials) == 4
    assert story(search(tmp_path)) == story(search(None))


@pytest.mark.parametrize("good_writes", [0, 3, 9, 14, 20])
def test_a_full_disk_gives_a_clear_error_and_loses_nothing(tmp_path, monkeypatch, good_writes):
    search(tmp_path, trials=10)
    finished, writes = [], iter(range(good_writes))

    def fill_up(descriptor):
        if next(writes, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(dh.RunError, match=r"No space left.*safe"):
        patch.setattr(os, "fsync", fill_up)
        patch.setattr(run_folder, "FOLD_AFTER_RECORDS", 2)
        search(tmp_path, on_trial=finished.append)
    assert len(dh.load(tmp_path).trials) >= 10 + len(finished)
    assert story(search(tmp_path)) == story(search(None))


def test_half_a_record_is_taken_back_when_the_disk_fills_and_then_has_room_again(tmp_path):
    limits, kept = resource.getrlimit(resource.RLIMIT_FSIZE), Trial(0, {}, "failed", error="kept")
    with run_folder.locked(tmp_path), run_folder.RunFolder(tmp_path) as store:
        store.add_trial(kept)
        with pytest.raises(dh.RunError, match="Cannot write"):
            room = (tmp_path / "journal.jsonl").stat().st_size + 10
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
            try:
                store.add_trial(Trial(1, {}, "failed", error="cut"))
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        store.note(seconds=1)  # as a search does on its way out
        assert dh.load(tmp_path).trials == [kept]


def test_reading_a_run_imports_nothing_heavy(tmp_path):
    search(tmp_path)
    heavy = {"keras", "tensorflow", "jax", "pandas", "sklearn", "scipy"}
    code = f"import sys, deap_hpo.cli; deap_hpo.load(sys.argv[1]); print(sys.modules.keys() & {heavy})"
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True) == "set()\n"
