"""A DEAP primitive set as JSON: its names and types, with none of its code.

That is enough to evolve trees, so the driver needs neither the user's functions nor what they import.
"""

import math
import re
from typing import Any

import numpy as np
from deap import gp

from deap_hpo.errors import InputError
from deap_hpo.seeds import seeded

NAME = r"""[^\s(),'"{}]+"""
DRAWS = 256  # how many values stand in for the function of an ephemeral constant


def describe_set(pset: gp.PrimitiveSetTyped) -> dict[str, Any]:
    listed = [*pset.primitives.values(), *pset.terminals.values()]
    nodes = {id(node): node for of_type in listed for node in of_type}.values()
    names: dict[type, str] = {}
    for kind in [pset.ret, *pset.primitives]:
        names.setdefault(kind, _unused(kind.__name__, list(names.values())))
    return {
        "arguments": list(pset.arguments),
        "returns": names[pset.ret],
        "types": [[names[kind], [names[sub] for sub in names if issubclass(sub, kind)]] for kind in names],
        "nodes": [_describe_node(node, names, pset) | {"returns": names[node.ret]} for node in nodes],
    }


def checked_name(name: str) -> str:
    if not re.fullmatch(NAME, name):
        raise InputError(f"A name in a primitive set has no space, comma, quote or bracket, unlike {name!r}.")
    return name


def _describe_node(node: Any, names: dict[type, str], pset: gp.PrimitiveSetTyped) -> dict[str, Any]:
    if isinstance(node, gp.Primitive):
        if node.name not in pset.context:
            raise InputError(f"{node.name!r} is an automatically defined function; a Tree cannot hold those.")
        return {"primitive": node.name, "takes": [names[kind] for kind in node.args]}
    if isinstance(node, gp.MetaEphemeral):
        with seeded(node.name):
            return {"ephemeral": node.name, "draws": [_plain(node.func()) for _ in range(DRAWS)]}
    return {"symbol": node.value} if node.conv_fct is str else {"literal": _plain(node.value)}


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or type(value) in (bool, int, str) or (type(value) is float and math.isfinite(value)):
        return value
    raise InputError(
        f"A constant in a tree is a finite number, text, a boolean or None, not {value!r}. "
        "Add any other value as a terminal with a name: pset.addTerminal(value, name=...)."
    )


def _unused(name: str, taken: list[str]) -> str:
    return f"{name} {len(taken)}" if name in taken else name
