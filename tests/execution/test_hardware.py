import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deap_hpo.execution import hardware
from deap_hpo.execution.hardware import Share, share_out, visible_gpus


def shares_on(cores, workers, gpus=(), quota=None):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hardware, "allowed_cores", lambda: sorted(cores))
        patch.setattr(hardware, "visible_gpus", lambda: list(gpus))
        patch.setattr(hardware, "_container_quota", lambda: quota)
        return share_out(workers)


@settings(derandomize=True, deadline=None)
@given(st.sets(st.integers(0, 63), min_size=1), st.integers(1, 80))
def test_shares_are_equal_and_never_overlap(cores, workers):
    shares = shares_on(cores, workers)
    pinned = [core for share in shares for core in share.cores]
    assert len(shares) == workers and len(pinned) == len(set(pinned)) and set(pinned) <= cores
    assert {share.threads for share in shares} == {max(len(cores) // workers, 1)}


def test_the_default_is_one_worker_a_gpu_or_else_a_core():
    assert shares_on({4, 6}, None) == [Share(1, (4,)), Share(1, (6,))]
    assert shares_on(range(4), None, gpus="23") == [Share(2, (0, 1), "2"), Share(2, (2, 3), "3")]
    assert shares_on(range(64), None, quota=2) == [Share(1), Share(1)]


@pytest.mark.parametrize(
    ("variable", "cards"), [("", []), ("-1", []), ("NoDevFiles", []), ("1, GPU-ab,-1,2", ["1", "GPU-ab"])]
)
def test_cuda_visible_devices_is_read_as_cuda_reads_it(monkeypatch, variable, cards):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", variable)
    assert visible_gpus() == cards


def test_without_the_variable_nvidia_smi_lists_the_cards(monkeypatch, tmp_path):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert visible_gpus() == []
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: Some Card (UUID: GPU-12-ab)'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    assert visible_gpus() == ["GPU-12-ab"]
