import sys

import cloudpickle
import numpy as np

from deap_hpo.execution.parcel import pack, unpack
from deap_hpo.execution.user_code import make_importable, sources_named_in


def test_arrays_arrive_aligned_and_a_write_stays_private():
    arrays = [np.arange(5, dtype="int8"), np.empty((0, 3)), np.eye(3, order="F"), np.arange(9.0)[::2]]
    with pack(arrays) as parcel:
        first, second = unpack(parcel.fileno()), unpack(parcel.fileno())
    first[0][:] = 0
    assert all(np.array_equal(sent, received) for sent, received in zip(arrays, second, strict=True))
    assert second[2].ctypes.data % 64 == 0


def test_only_the_modules_that_the_function_leads_to_are_sent(tmp_path, monkeypatch):
    files = {"my_helper.py": "import my_blocks", "my_blocks/__init__.py": "", "my_blocks/deep/conv.py": "# é"}
    for name, text in {**files, "my_diary.py": "", "my_blocks/.venv/big.py": ""}.items():
        (tmp_path / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "mine" / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path / "mine")
    sent = sources_named_in(cloudpickle.dumps(lambda: __import__("my_helper")))[str(tmp_path / "mine")]
    assert sent.keys() == files.keys()

    make_importable({str(tmp_path / "mine"): sent}, tmp_path / "scratch")
    assert sys.path[0] == str(tmp_path / "mine")
    (tmp_path / "mine/my_helper.py").write_text("stale = True")
    make_importable({str(tmp_path / "mine"): sent}, tmp_path / "scratch")
    assert sys.path[0] == str(tmp_path / "scratch/0")
    assert (tmp_path / "scratch/0/my_blocks/deep/conv.py").read_text() == "# é"


def test_another_environments_packages_count_as_installed(tmp_path, monkeypatch):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages/their_library.py").touch()
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    assert sources_named_in(b"their_library") == {}
