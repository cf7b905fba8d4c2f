"""The primitive set that trees evolve in, rebuilt from a description. DEAP's operators work on it."""

import json
import math
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from deap import gp

from deap_hpo.errors import InputError
from deap_hpo.space.trees.description import checked_name

Node = Any  # a gp.Primitive, a gp.Terminal, or the class of an ephemeral constant

_WHOLE = re.compile(r"-?\d{1,100}")
_DECIMAL = re.compile(r"-?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?")


@dataclass(frozen=True)
class NodeType:
    """Stands in for one of the user's classes."""

    index: int
    name: str
    subtypes: frozenset[str]

    def __subclasscheck__(self, other: Any) -> bool:
        return other.name in self.subtypes

    def __hash__(self) -> int:
        # DEAP's crossovers choose from a set of types, whose order must be the same in every process.
        return self.index


class Ephemeral:
    """Stands in for the function of an ephemeral constant, by values that were drawn from it."""

    def __init__(self, draws: list[Any]) -> None:
        self._kinds = set(map(type, draws))
        self._by_text = {repr(value): value for value in draws}
        self.continuous = self._kinds == {float} and len(self._by_text) == len(draws)
        self._draws = sorted(draws) if self.continuous else draws
        self._quantiles = np.linspace(0, 1, len(draws))

    def __call__(self) -> Any:
        return self.at(random.random())

    def at(self, quantile: float) -> Any:
        if self.continuous:
            return float(np.interp(quantile, self._quantiles, self._draws))
        return self._draws[int(quantile * len(self._draws))]

    def quantile(self, value: float) -> float:
        return float(np.interp(value, self._draws, self._quantiles))

    def read(self, word: str) -> list[Any]:
        """Return the value that a word spells, in a list that is empty if this constant has no such value."""
        if word in self._by_text:
            return [self._by_text[word]]
        if int in self._kinds and _WHOLE.fullmatch(word):
            return [int(word)]
        if float in self._kinds and _DECIMAL.fullmatch(word) and math.isfinite(float(word)):
            return [float(word)]
        return []


class Grammar(gp.PrimitiveSetTyped):
    def __init__(self, description: dict[str, Any]) -> None:
        types: dict[str, Any] = {
            name: NodeType(index, name, frozenset(subtypes))
            for index, (name, subtypes) in enumerate(description["types"])
        }
        if list(types) == ["object"]:
            types["object"] = object  # as DEAP marks a set without types
        super().__init__("grammar", [], types[description["returns"]])
        for node in description["nodes"]:
            returns = types[node["returns"]]
            if "primitive" in node:
                takes = [types[name] for name in node["takes"]]
                self.addPrimitive(None, takes, returns, checked_name(node["primitive"]))
            elif "ephemeral" in node:
                self.addEphemeralConstant(node["ephemeral"], Ephemeral(node["draws"]), returns)
            elif "symbol" in node:
                self.addTerminal(None, returns, checked_name(node["symbol"]))
            else:
                self.addTerminal(node["literal"], returns)
        self.arguments = list(description["arguments"])
        self._index_nodes()
        self.heights = self._least_heights()
        if self.ret not in self.heights:
            raise InputError(f"No tree of this primitive set can return {description['returns']}.")

    def leaves(self, word: str) -> list[Node]:
        """Return every terminal that is written as this word."""
        drawn = [constant(kind, value) for kind in self._ephemerals for value in kind.func.read(word)]
        return self._fixed.get(word, []) + drawn

    def grow(self, rng: Any, shortest: int, tallest: int, kind: Any) -> Iterator[Node]:
        """Yield the nodes of a random tree, whose branches end between two depths where the types allow.

        DEAP's generators raise when a type lacks terminals or primitives, so this one looks ahead.
        """
        tallest, open_slots = max(tallest, self.heights[kind]), [(0, kind)]
        while open_slots:
            depth, kind = open_slots.pop()
            inner = [node for node in self.primitives[kind] if self._height(node) <= tallest - depth]
            node = rng.choice(inner if inner and depth < shortest else inner + self.terminals[kind])
            if isinstance(node, gp.Primitive):
                open_slots += [(depth + 1, argument) for argument in reversed(node.args)]
            yield constant(node, node.func.at(rng.random())) if isinstance(node, gp.MetaEphemeral) else node

    def _index_nodes(self) -> None:
        """Sort the nodes by how they are written. One name may have several signatures."""
        self.functions: dict[str, list[Node]] = defaultdict(list)
        self._fixed: dict[str, list[Node]] = defaultdict(list)
        self._ephemerals: list[Node] = []
        for kind in self.primitives:
            for node in self.primitives[kind] + self.terminals[kind]:
                if node.ret != kind:
                    continue
                if isinstance(node, gp.Primitive):
                    self.functions[node.name].append(node)
                elif isinstance(node, gp.MetaEphemeral):
                    self._ephemerals.append(node)
                else:
                    self._fixed[node.format()].append(node)

    def _least_heights(self) -> dict[Any, int]:
        """Return the height of the shortest tree of each type that has one."""
        heights = {kind: 0 for kind, terminals in self.terminals.items() if terminals}
        for height in range(len(self.primitives) + 1):
            reached = set(heights) if height else set()
            for kind, nodes in self.primitives.items():
                if any(reached.issuperset(node.args) for node in nodes):
                    heights.setdefault(kind, height)
        return heights

    def _height(self, node: gp.Primitive) -> float:
        return max([self.heights.get(kind, math.inf) + 1 for kind in node.args], default=0)


@lru_cache(maxsize=256)  # DEAP keeps the class of every ephemeral constant for ever
def grammar_of(description: str) -> Grammar:
    try:
        return Grammar(json.loads(description))
    except (KeyError, TypeError, AttributeError, AssertionError) as error:
        raise InputError(f"This is not the description of a primitive set ({error!r}).") from None


def constant(kind: gp.MetaEphemeral, value: Any) -> Node:
    """Return an ephemeral constant with a given value, where calling its class would draw one."""
    node = object.__new__(kind)
    node.value = value
    return node
