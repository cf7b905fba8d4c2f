"""Reads a tree from its text, such as `add(x, mul(x, 0.5))`. Words are looked up, never evaluated."""

import re
from collections.abc import Iterable

from deap import gp

from deap_hpo.errors import InputError
from deap_hpo.space.trees.description import NAME
from deap_hpo.space.trees.grammar import Grammar, Node

MAX_DEPTH, MAX_SIZE, MAX_CHARACTERS = 80, 5000, 200_000

_TOKEN = re.compile(rf"""{NAME}|'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?|\S""")
_END = ""

Reading = list[Node]  # a subtree, root first


def parse(text: str, grammar: Grammar) -> gp.PrimitiveTree:
    if not isinstance(text, str):
        raise InputError(f"A tree is written as text, such as 'add(x, 1)', not as {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"A tree's text has at most {MAX_CHARACTERS:,} characters, not {len(text):,}.")
    tokens = [_END, *reversed(_TOKEN.findall(text))]
    try:
        tree = _of_type(grammar.ret, _read(tokens, grammar, depth=0))
        _expect(_END, tokens)
        if tree is None:
            raise InputError("its result has the wrong type")
        if len(tree) > MAX_SIZE:
            raise InputError(f"it has more than {MAX_SIZE:,} nodes")
    except InputError as error:
        raise InputError(f"{_excerpt(text)} is not a tree of this primitive set: {error}.") from None
    return gp.PrimitiveTree(tree)


def _read(tokens: list[str], grammar: Grammar, depth: int) -> list[Reading]:
    """Take one subtree off the tokens. It has several readings where names are shared between types."""
    if depth > MAX_DEPTH:
        raise InputError(f"it is nested more than {MAX_DEPTH} deep")
    word = tokens.pop()
    if word == _END:
        raise InputError("it ends too early")
    if tokens[-1] != "(":
        if leaves := grammar.leaves(word):
            return [[leaf] for leaf in leaves]
        raise InputError(f"there is no terminal {_excerpt(word)}")
    if word not in grammar.functions:
        raise InputError(f"there is no primitive {_excerpt(word)}")
    tokens.pop()
    arguments: list[list[Reading]] = []
    while tokens[-1] != ")":
        if arguments:
            _expect(",", tokens)
        arguments.append(_read(tokens, grammar, depth + 1))
    tokens.pop()
    if readings := [found for node in grammar.functions[word] if (found := _applied(node, arguments))]:
        return readings
    raise InputError(f"{word} takes another number or type of arguments")


def _applied(primitive: gp.Primitive, arguments: list[list[Reading]]) -> Reading | None:
    if primitive.arity != len(arguments):
        return None
    reading = [primitive]
    for kind, readings in zip(primitive.args, arguments, strict=True):
        if (argument := _of_type(kind, readings)) is None:
            return None
        reading += argument
    return reading


def _of_type(kind: type, readings: Iterable[Reading]) -> Reading | None:
    for reading in readings:
        if issubclass(reading[0].ret, kind):
            return reading
    return None


def _expect(token: str, tokens: list[str]) -> None:
    if (found := tokens.pop()) != token:
        raise InputError(f"{_excerpt(found)} is out of place" if found else "it ends too early")


def _excerpt(text: str) -> str:
    return repr(text if len(text) <= 80 else f"{text[:77]}...")
