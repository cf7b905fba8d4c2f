import sys
from contextlib import nullcontext
from textwrap import indent
from types import SimpleNamespace

import pytest

from deap_hpo.training.afterwards import may_declare


def answer(body):
    scope = {"ask": lambda hp: may_declare(sys._getframe(1), hp), "nullcontext": nullcontext}
    exec(f"def fit(hp, name):\n{indent(body, '    ')}", scope)
    return next(scope["fit"](SimpleNamespace(Int=len), "size"))


@pytest.mark.parametrize(
    ("rest", "declares"),
    [
        ("hp['size']", False),
        ("hp[name]", False),
        ("hp.get(name)", False),
        ("print(name, hp.values)", False),
        ("hp.Int(name, 1, 2)", True),
        ("print(hp)", True),
        ("print(name, hp)", True),
        ("print(hp, name.get())", True),
        ("print(hp, name[0])", True),
    ],
)
def test_reading_a_value_is_told_from_what_may_declare_one(rest, declares):
    assert answer(f"yield ask(hp)\n{rest}") is declares


@pytest.mark.parametrize(
    ("body", "declares"),
    [
        ("with nullcontext(): pass\nhp.Int(name)\nyield ask(hp)\nprint(name)", False),
        ("try: import os\nexcept ImportError: pass\nhp.Int(name)\nyield ask(hp)\nprint(name)", False),
        ("if name: yield ask(hp)\nelse: hp.Int(name)\nprint(name)", False),
        ("try: 1 / 0\nexcept ZeroDivisionError: yield ask(hp)\nhp.Int(name)", True),
        ("with nullcontext(): yield ask(hp)\nhp.Int(name)", True),
        ("yield ask(hp)\nif not name: return\nhp.Int(name)", True),
        ("for _ in name:\n    hp.Int(name)\n    yield ask(hp)", True),
    ],
)
def test_only_code_that_may_still_run_counts(body, declares):
    assert answer(body) is declares
