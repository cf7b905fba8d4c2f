"""The layers of a saved model, read from its config without importing Keras."""

import json
import math
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from deap_hpo.report.wording import number


@dataclass(frozen=True)
class Layer:
    name: str
    kind: str
    width: int | None  # its units or filters, or an input's last dimension
    details: list[str]
    sources: list[str]  # the names of the layers that feed it


def read_layers(path: Path) -> list[Layer]:
    """Return the layers, each after its sources. A subclassed model does not list its own, and is one."""
    with zipfile.ZipFile(path) as archive:
        return _layers_of(json.loads(archive.read("config.json")), [], "")


def _layers_of(entry: dict[str, Any], sources: list[str], prefix: str) -> list[Layer]:
    """Open up a nested model. Its last layer takes its name, so whatever follows the model finds it."""
    config = entry.get("config") or {}
    name = prefix + str(config.get("name", ""))
    if entry["class_name"] not in ("Sequential", "Functional") or not config.get("layers"):
        return [Layer(name, entry["class_name"].removesuffix("Layer"), *_size(config), sources)]
    layers: list[Layer] = []
    outer = {}  # the inputs of a nested model are the layers that feed it
    for inner in config["layers"]:
        if inner["class_name"] == "InputLayer" and sources:
            outer[f"{name}/{inner['config']['name']}"] = sources
            continue
        if "inbound_nodes" in inner:
            named = dict.fromkeys(f"{name}/{source}" for source in _tensor_sources(inner["inbound_nodes"]))
            feeding = [source for each in named for source in outer.get(each, [each])]
        else:
            feeding = [layers[-1].name] if layers else sources
        layers += _layers_of(inner, feeding, f"{name}/")
    return [*layers[:-1], *(replace(last, name=name) for last in layers[-1:])]


def _tensor_sources(node: Any) -> Iterator[str]:
    if isinstance(node, dict) and "keras_history" in node:
        yield node["keras_history"][0]
    elif isinstance(node, dict | list):
        for part in node.values() if isinstance(node, dict) else node:
            yield from _tensor_sources(part)


def _size(config: dict[str, Any]) -> tuple[int | None, list[str]]:
    if isinstance(wrapped := config.get("layer"), dict):  # Bidirectional, TimeDistributed
        width, details = _size(wrapped.get("config") or {})
        return width, [*details, wrapped.get("class_name", "")]
    if shape := config.get("batch_shape"):
        return math.prod(size or 1 for size in shape[1:]), [_times(shape[1:])]
    widths = (config.get(key) for key in ("units", "filters", "output_dim"))
    width = next((each for each in widths if isinstance(each, int)), None)
    window, activation = config.get("kernel_size") or config.get("pool_size"), config.get("activation")
    details = [
        number(width) if width else "",
        _times(window) if isinstance(window, list) else "",
        activation if isinstance(activation, str) and activation != "linear" else "",
        f"{config['rate']:.2g}" if isinstance(config.get("rate"), float) else "",
    ]
    return width, list(filter(None, details))


def _times(sizes: list[int | None]) -> str:
    return "\N{MULTIPLICATION SIGN}".join(str(size or "any") for size in sizes) or "1"
