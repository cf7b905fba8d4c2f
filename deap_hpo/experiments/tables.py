"""Reads an experiment's TOML, and lays the paper's settings and the command line's over it."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from deap_hpo.datasets import BUILT_IN
from deap_hpo.errors import InputError, unknown
from deap_hpo.strategies import STRATEGIES

Table = dict[str, Any]

PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.toml"))}
OWN_DATA = Path(__file__).with_name("own-data.toml")
MAX_BYTES, MAX_EXTENDS = 1_000_000, 20
_STOP_RULES = ("generations", "patience")


def read_experiment(source: str, depth: int = 0, beside: Path = Path()) -> Table:
    """Read a preset or a file, with whatever it `extends`. Its paths come out absolute."""
    path = PRESETS.get(source) or beside / source
    if not path.is_file():
        raise InputError(f"{path} is not a file.") if path.suffix else unknown("preset", source, PRESETS)
    if path.stat().st_size > MAX_BYTES or depth > MAX_EXTENDS:
        raise InputError(
            f"{path} is over {MAX_BYTES:,} bytes, or extends others more than {MAX_EXTENDS} deep."
        )
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {path} as TOML: {error}.") from None
    table = anchored(table, path.parent) | {"name": path.stem}
    if path.parent != OWN_DATA.parent and source not in PRESETS:
        table["imports"] = str(path.parent.absolute())
    if "extends" not in table:
        return table
    return laid_over(read_experiment(str(table.pop("extends")), depth + 1, path.parent), table)


def anchored(table: Table, folder: Path) -> Table:
    """Make the paths in a table absolute, so that a run resumes from any working directory."""
    table = dict(table)
    for key in ("data", "model", "hostfile", "start_from", "out"):
        value = table.get(key)
        is_name = (key == "data" and value in tuple(BUILT_IN)) or (
            key == "model" and ".py:" not in str(value)
        )
        if isinstance(value, str) and not is_name:
            path = (folder / Path(value).expanduser()).absolute()
            # A mistyped built-in name stays a name, for the loader to suggest the right one.
            table[key] = value if key == "data" and not path.exists() and not path.suffix else str(path)
    if isinstance(table.get("paper"), dict):
        table["paper"] = anchored(table["paper"], folder)
    return table


def laid_over(base: Table, changes: Table) -> Table:
    """Return `base` with the changes, less whatever they make meaningless."""
    base, changes = with_strategy_table(base), with_strategy_table(changes)
    if changes.keys() & {"workers", "hostfile"}:
        base = _without(base, "workers", "hostfile")
    if _replaces(changes, base, "data"):
        base = _without(base, "data_options", "target")
    if _replaces(changes, base, "model"):
        base = _without(base, "space", *_starting_points(base))
    name = changes["strategy"].get("name")
    if name and base["strategy"].get("name") not in (None, name):
        base = _switched(base, str(name))
    if changes.keys() & {"trials", "time"} or changes["strategy"].keys() & _STOP_RULES:
        base = _without(base, "trials", "time")
    return merged(base, changes)


def paper_settings(table: Table) -> Table:
    if not isinstance(table.get("paper"), dict):
        raise InputError(f"--paper needs a [paper] table, and {table['name']} has none.")
    full_size = _without(table, "trials", "time", "space", "data_options")
    return laid_over(full_size, table["paper"]) | {"variant": "paper"}


def assignments(texts: Iterable[str]) -> Table:
    """Read `--set a.b=value`. A value is TOML, or else text."""
    table: Table = {}
    for text in texts:
        key, equals, written = text.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--set takes KEY=VALUE, such as strategy.population=20, not {text!r}.")
        try:
            value = tomllib.loads(f"value = {written}")["value"]
        except tomllib.TOMLDecodeError, RecursionError:
            value = written.strip()
        for part in reversed(key.strip().split(".")):
            value = {part: value}
        table = merged(table, with_strategy_table(value))
    return table


def _replaces(changes: Table, base: Table, key: str) -> bool:
    return key in changes and key in base and changes[key] != base[key]


def _starting_points(table: Table) -> list[str]:
    """A preset's are for its own family. A user's may suit another model too, and are checked against it."""
    return [] if "imports" in table else ["start_from"]


def _switched(table: Table, name: str) -> Table:
    """Another strategy takes its values from [strategies.NAME], and of the old one's only its stop rules."""
    old, fields = table["strategy"], _fields_of(name)
    own = table.get("strategies", {}).get(name, {})
    kept = {key: old[key] for key in {"population", *_STOP_RULES} & old.keys() - own if key in fields}
    if "generations" in _fields_of(old["name"]).keys() - fields:  # the new one counts in trials
        size = old.get("population", 10)
        kept = {key: size * value for key, value in kept.items() if isinstance(value, int)}
        if "generations" in old and not table.keys() & {"trials", "time"}:
            table = table | {"trials": size * old["generations"]}
    return table | {"strategy": kept}


def _fields_of(strategy: Any) -> Table:
    return getattr(STRATEGIES.get(str(strategy)), "model_fields", {})


def with_strategy_table(table: Table) -> Table:
    """`strategy = "ga"` is short for a [strategy] table with that name."""
    strategy = table.get("strategy", {})
    return table | {"strategy": strategy if isinstance(strategy, dict) else {"name": strategy}}


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Table:
    table = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        # Another function has other arguments.
        table[key] = merged(base[key], value) if both_tables and "function" not in value else value
    return table


def _without(table: Table, *keys: str) -> Table:
    return {key: value for key, value in table.items() if key not in keys}
