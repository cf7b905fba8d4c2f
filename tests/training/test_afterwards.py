import sys

import pytest

from deap_hpo.training.afterwards import may_declare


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
    scope = {"ask": lambda hp: may_declare(sys._getframe(1), hp)}
    exec(f"def fit(hp, name):\n    yield ask(hp)\n    {rest}", scope)
    assert next(scope["fit"](object(), "size")) is declares
