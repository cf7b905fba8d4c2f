"""Every preset, from its data to its report, over two small generations."""

import os
from pathlib import Path

import pytest

import deap_hpo as dh
from deap_hpo.cli import main
from deap_hpo.experiments.tables import PRESETS, read_experiment

# A data set -> the one that stands in for it, and the folder that must hold that, lest it be downloaded.
LOCAL = {
    "emnist": ("emnist-balanced-subset", "emnist/balanced-subset"),
    "sleep-edf": ("sleep-sample", "sleep-eeg-sample"),
}


@pytest.mark.slow
@pytest.mark.parametrize("preset", [name for name in PRESETS if name != "digits"])
def test_a_preset_runs_on_real_data(preset, tmp_path):
    data = read_experiment(preset)["data"]
    data, folder = LOCAL.get(data, (data, data))
    if not Path(os.getenv("DEAP_HPO_DATA", tmp_path), folder).is_dir():
        pytest.skip(f"DEAP_HPO_DATA has no {folder}")
    breeds = bool(read_experiment(preset).get("strategy"))
    small = ["--trials", "4", "--epochs", "1", *(["--set", "strategy.population=2"] if breeds else [])]
    small += ["--set", "data_options.train_size=4000", "--set", "data_options.validation_size=2000"]
    with pytest.raises(SystemExit, match="0"):
        main(["run", preset, "--data", data, *small, "--workers", "0", "--out", str(tmp_path)])
    run = dh.load(tmp_path)
    assert [trial.status for trial in run.trials] == ["complete"] * 4
    assert bool(run.generations) == breeds and run.test_metrics and (tmp_path / "report.html").exists()
