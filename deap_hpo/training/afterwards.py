"""Reads from the bytecode of running functions what they will do once their present call returns."""

import dis
from types import FrameType

_MOVES = ("LOAD_FAST", "STORE_FAST", "NOP", "EXTENDED_ARG")
_NO_NEXT = ("RETURN_VALUE", "RAISE_VARARGS", "RERAISE", "JUMP_")
_DECLARATIONS = ("Int", "Float", "Choice", "Boolean", "Fixed", "Tree")


def only_returns(frame: FrameType) -> bool:
    """True for `return call()`, and for `result = call()` followed by `return result`."""
    position = frame.f_lasti + 1
    for step in dis.get_instructions(frame.f_code):
        if step.offset < position or step.opname.startswith(_MOVES):
            continue
        if step.opname != "JUMP_FORWARD":
            return step.opname == "RETURN_VALUE"
        position = step.argval
    return False


def may_declare(frame: FrameType, hp: object) -> bool:
    """Whether the rest of the function declares a parameter, or hands `hp` to code that might."""
    names = [name for name, value in frame.f_locals.items() if value is hp]
    if any(name in frame.f_code.co_cellvars for name in names):  # an inner function holds it
        return True
    operands = [(each, step) for step in _reachable(frame) for each in _operands(step)]
    for (operand, _), (following, _), (_, third) in zip(operands, operands[1:], operands[2:], strict=False):
        only_reads = following in ("get", "values") or third.argrepr == "[]"
        if operand in _DECLARATIONS or (operand in names and not only_reads):
            return True
    return False


def _reachable(frame: FrameType) -> list[dis.Instruction]:
    """What may still run, unless an error intervenes. That need not lie further down: there are loops."""
    steps = list(dis.get_instructions(frame.f_code))
    place_of = {step.offset: place for place, step in enumerate(steps)}
    waiting = [next(place for offset, place in place_of.items() if offset > frame.f_lasti)]
    reached = set()
    while waiting:
        if (place := waiting.pop()) in reached:
            continue
        reached.add(place)
        if (target := steps[place].jump_target) is not None:
            waiting.append(place_of[target])
        if not steps[place].opname.startswith(_NO_NEXT):
            waiting.append(place + 1)
    return [steps[place] for place in sorted(reached)]


def _operands(step: dis.Instruction) -> tuple[object, ...]:
    """One instruction may stand for two, which each load or store a local."""
    return step.argval if "FAST" in step.opname and isinstance(step.argval, tuple) else (step.argval,)
