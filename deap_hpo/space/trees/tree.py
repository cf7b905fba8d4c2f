"""The parameter whose values are expression trees, written as text."""

import json
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from operator import itemgetter
from typing import Any, ClassVar, Self

from deap import gp

from deap_hpo.errors import InputError
from deap_hpo.space.parameters import Parameter
from deap_hpo.space.trees.description import describe_set
from deap_hpo.space.trees.grammar import Grammar, Node, grammar_of
from deap_hpo.space.trees.text import MAX_DEPTH, MAX_SIZE, parse

NEEDS_GP = 'The space holds a Tree, and only genetic programming evolves those: use the strategy "gp".'
_SHORTEST_TRIES = 100  # to draw a tree that is small enough, once it cannot be any shorter
_DEEPER = 0.1  # the chance of each level beyond `initial_depth`, so that a draw can reach every depth


@dataclass(frozen=True)
class Primitives:
    """What a Tree keeps of a primitive set."""

    description: str  # JSON
    meanings: Mapping[str, Any] | None = field(default=None, compare=False)  # the user's objects, by name


@dataclass(frozen=True)
class Tree(Parameter):
    """Expressions over a `deap.gp` primitive set, of at most `max_depth` levels and `max_size` nodes.

    A value is text, such as `add(x, mul(x, 0.5))`; `compile` makes it a function.
    """

    pset: Any
    max_depth: int = 12
    max_size: int = 64
    initial_depth: Sequence[int] = (1, 4)  # the range of depths of random trees

    ordered: ClassVar[bool] = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "pset", _primitives(self.pset))
        _check_limit("max_depth", self.max_depth, self.grammar.heights[self.grammar.ret], MAX_DEPTH)
        _check_limit("max_size", self.max_size, 1, MAX_SIZE)
        if not isinstance(self.initial_depth, list | tuple) or len(self.initial_depth) != 2:
            raise InputError(f"initial_depth is a pair such as (1, 4), not {self.initial_depth!r}.")
        low, high = self.initial_depth
        _check_limit("The start of initial_depth", low, 0, MAX_DEPTH)
        _check_limit("The end of initial_depth", high, low, MAX_DEPTH)
        object.__setattr__(self, "initial_depth", (low, high))

    @property
    def grammar(self) -> Grammar:
        return grammar_of(self.pset.description)

    @property
    def size(self) -> None:
        return None

    def parse(self, text: str) -> gp.PrimitiveTree:
        tree = parse(text, self.grammar)
        if not self.fits(tree):
            raise InputError(
                f"A tree of depth {tree.height} with {len(tree)} nodes is beyond the limits of {self}."
            )
        return tree

    def compile(self, text: str) -> Callable[..., Any]:
        """Return the tree as a function of the primitive set's arguments, without `eval`."""
        if self.pset.meanings is None:
            raise InputError("A stored Tree has no code. Compile with dh.Tree(your primitive set).")
        names = self.grammar.arguments
        evaluate = _evaluator(iter(parse(text, self.grammar)), self.pset.meanings, names)

        def function(*arguments: Any, **named: Any) -> Any:
            if len(arguments) + len(named) != len(names):
                raise TypeError(f"The tree takes {len(names)} arguments: {', '.join(names)}.")
            return evaluate(dict(zip(names, arguments, strict=False), **named))

        return function

    def fits(self, tree: gp.PrimitiveTree) -> bool:
        return len(tree) <= self.max_size and tree.height <= self.max_depth

    def sample(self, rng: random.Random) -> str:
        """Ramped half-and-half: any initial depth, and every second tree full to that depth."""
        low, high = self.initial_depth
        height, full = rng.randint(low, high), rng.random() < 0.5
        while rng.random() < _DEEPER:
            height += 1
        for tallest in [*range(min(height, self.max_depth), 0, -1), *[0] * _SHORTEST_TRIES]:
            nodes = self.grammar.grow(rng, tallest if full else low, tallest, self.grammar.ret)
            if len(tree := gp.PrimitiveTree(islice(nodes, self.max_size + 1))) <= self.max_size:
                return str(tree)
        raise InputError(f"The trees of this primitive set need more than max_size = {self.max_size} nodes.")

    def position(self, value: Any) -> float:
        raise InputError(NEEDS_GP)

    def at(self, position: float) -> str:
        raise InputError(NEEDS_GP)

    def nearest(self, value: Any) -> str:
        return str(self.parse(value))

    def __contains__(self, value: Any) -> bool:
        try:
            self.parse(value)
        except InputError:
            return False
        return True

    def widened(self, other: Parameter) -> Self:
        """The first declaration stands. It travels to the driver, so the user's code is left behind."""
        return replace(self, pset=Primitives(self.pset.description))

    def describe(self) -> dict[str, Any]:
        return {"kind": "Tree", **vars(self), "pset": json.loads(self.pset.description)}

    def __repr__(self) -> str:
        primitives = ", ".join(self.grammar.functions)
        return f"Tree([{primitives}], max_depth={self.max_depth}, max_size={self.max_size})"


def has_trees(space: Mapping[str, Parameter]) -> bool:
    return any(isinstance(parameter, Tree) for parameter in space.values())


def _primitives(pset: Any) -> Primitives:
    if isinstance(pset, Primitives):
        return pset
    if isinstance(pset, gp.PrimitiveSetTyped):
        return Primitives(json.dumps(describe_set(pset)), dict(pset.context))
    if isinstance(pset, Mapping):  # as stored
        return Primitives(json.dumps(pset))
    raise InputError(f"A Tree takes a deap.gp.PrimitiveSet or PrimitiveSetTyped, not {pset!r}.")


def _check_limit(name: str, value: Any, low: int, high: int) -> None:
    if type(value) is not int or not low <= value <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high}, not {value!r}.")


def _evaluator(
    nodes: Iterator[Node], meanings: Mapping[str, Any], arguments: list[str]
) -> Callable[[dict[str, Any]], Any]:
    """Take one subtree off the nodes, and return what computes it from the arguments by name."""
    node = next(nodes)
    if isinstance(node, gp.Primitive):
        function, parts = meanings[node.name], [_evaluator(nodes, meanings, arguments) for _ in node.args]
        return lambda given: function(*[part(given) for part in parts])
    symbolic = node.conv_fct is str
    if symbolic and node.value in arguments:
        return itemgetter(node.value)
    value = meanings[node.value] if symbolic else node.value
    return lambda given: value
