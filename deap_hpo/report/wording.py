"""Numbers, times and configurations as people read them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any


def number(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value.is_integer() and 1000 <= abs(value) < 1e12 else f"{value:.4g}"
    return f"{value:,}" if isinstance(value, int) and not isinstance(value, bool) else printable(str(value))


def duration(seconds: float) -> str:
    minutes, hours = int(seconds // 60), int(seconds // 3600)
    if hours:
        return f"{hours}h {minutes % 60:02d}m"
    return f"{minutes}m {int(seconds % 60):02d}s" if minutes else f"{seconds:.1f}s"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def pairs(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{printable(name)}={number(value)}" for name, value in values.items())


def printable(text: str) -> str:
    """Keep users' text from sending commands to the terminal."""
    return text if text.isprintable() else repr(text)


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def labelled(rows: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"{label:<13}{text}" for label, text in rows)
