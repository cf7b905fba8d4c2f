"""A drawing of the winning network, from its input on the left to its output on the right."""

import math
from itertools import accumulate
from pathlib import Path

from deap_hpo.report.network import Layer, read_layers
from deap_hpo.report.plots import style
from deap_hpo.report.plots.style import FAINT, INK, MUTED, TEAL, Json, Plot, label

MOST_LAYERS, PAGE_WIDTH = 300, 1030
# In pixels. A layer with a width of its own is a tall block; any other is a slim tag.
BLOCK_ROOM, TAG_ROOM, BLOCK, TAG, TAG_HEIGHT, TALLEST, TOP, BOTTOM = 84, 38, 26, 20, 144, 150, 110, -135


def winner(model: Path) -> Plot | None:
    if not model.exists():
        return None
    every = read_layers(model)
    layers = every[:MOST_LAYERS]
    rooms = [BLOCK_ROOM if layer.width else TAG_ROOM for layer in layers]
    places = [end - room / 2 for end, room in zip(accumulate(rooms), rooms, strict=True)]
    widest = max((layer.width or 1 for layer in layers if layer.kind != "Input"), default=1)
    boxes = [_box(layer, x, widest) for layer, x in zip(layers, places, strict=True)]
    note = f" These are the first {len(layers)} of {len(every):,} layers." if layers != every else ""
    note += " Scroll sideways for the rest." if sum(rooms) > PAGE_WIDTH else ""
    figure = style.figure(
        [],
        height=TOP - BOTTOM,
        width=max(sum(rooms), 10),
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        xaxis={"visible": False, "fixedrange": True, "range": [0, sum(rooms)]},
        yaxis={"visible": False, "fixedrange": True, "range": [BOTTOM, TOP]},
        shapes=[*_links(layers, places), *boxes],
        annotations=[_caption(layer, x) for layer, x in zip(layers, places, strict=True)],
    )
    return Plot("The winning network", f"A taller block has more units or filters.{note}", figure)


def _box(layer: Layer, x: float, widest: int) -> Json:
    if layer.width:
        across, up = BLOCK, 16 + (TALLEST - 16) * math.sqrt(min(layer.width / widest, 1))
        fill = edge = FAINT if layer.kind == "Input" else TEAL
    else:
        across, up, fill, edge = TAG, TAG_HEIGHT, "#f4f6f7", "#d9e0e5"
    corners = {"x0": x - across / 2, "x1": x + across / 2, "y0": -up / 2, "y1": up / 2}
    return {"type": "rect", **corners, "fillcolor": fill, "line": {"color": edge, "width": 1}}


def _caption(layer: Layer, x: float) -> Json:
    shared = {"x": x, "showarrow": False, "hovertext": label(" ".join([layer.kind, *layer.details]), 80)}
    if not layer.width:
        text = label(" ".join([layer.kind, *layer.details]), 23)
        return shared | {"y": 0, "text": text, "textangle": -90, "font": {"size": 10, "color": MUTED}}
    lines = [f"<b>{label(layer.kind, 13)}</b>", *(label(detail, 13) for detail in layer.details[:1])]
    text = "<br>".join([*lines, label(" ".join(layer.details[1:]), 14)])
    return shared | {
        "y": -TALLEST / 2 - 6,
        "yanchor": "top",
        "text": text,
        "font": {"size": 11, "color": INK},
    }


def _links(layers: list[Layer], places: list[float]) -> list[Json]:
    """A straight line from the layer before, and an arch from any other."""
    order = {layer.name: index for index, layer in enumerate(layers)}
    paths = []
    for index, layer in enumerate(layers):
        for source in (order[name] for name in layer.sources if name in order):
            start, end = places[source], places[index]
            rise = 0 if source == index - 1 else min(112 + 3 * abs(index - source), 1.3 * TOP)
            paths.append(f"M{start},0 C{start},{rise} {end},{rise} {end},0")
    return [{"type": "path", "path": path, "line": {"color": FAINT, "width": 1.5}} for path in paths]
