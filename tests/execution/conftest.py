import contextlib
import os

import pytest

from deap_hpo.execution import open_executor
from tests.execution.toys import Obliging


@pytest.fixture(autouse=True)
def no_allocation(monkeypatch):
    for name in [name for name in os.environ if name.startswith("SLURM")]:
        monkeypatch.delenv(name)


@pytest.fixture
def executor_of():
    with contextlib.ExitStack() as stack:

        def executor_of(problem=None, **settings):
            executor = open_executor(problem or Obliging(), **{"workers": 1, **settings})
            return stack.enter_context(contextlib.closing(executor))

        yield executor_of


@pytest.fixture
def localhost(tmp_path):
    (tmp_path / "hosts").write_text("localhost\n")
    return tmp_path / "hosts"
