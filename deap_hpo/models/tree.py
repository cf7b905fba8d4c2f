"""Networks whose architecture is a tree of blocks, for genetic programming.

A block is a function from one tensor to another. Blocks on feature maps and blocks on vectors are two
types, so a tree never convolves a vector, and the joins make their shapes agree.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import keras
from deap import gp
from keras import layers

from deap_hpo.errors import InputError
from deap_hpo.models.head import UNSCALED, Scale, finish
from deap_hpo.models.work import limit_work
from deap_hpo.space.hp import HyperParameters
from deap_hpo.space.trees.tree import Tree

Block = Callable[[Any], Any]

MapBlock, VectorBlock, Network, Filters, Kernel, Stride, Units, Rate = (
    type(name, (), {})
    for name in ("MapBlock", "VectorBlock", "Network", "Filters", "Kernel", "Stride", "Units", "Rate")
)
SIZES = {
    Filters: (8, 16, 32, 64),
    Kernel: (3, 5),
    Stride: (1, 2),
    Units: (64, 128, 256, 512),
    Rate: (0.1, 0.2, 0.4),
}
FLATTENED_POSITIONS = 16  # feature maps are pooled down to this many before the vector blocks


def build_model(
    hp: HyperParameters, *, input_shape: tuple[int, ...], classes: int | None, target_scale: Scale = UNSCALED
) -> keras.Model:
    if len(input_shape) > 3:
        raise InputError(f"The tree family takes rows, sequences or images, not examples {input_shape}.")
    tree = architectures(with_maps=len(input_shape) > 1)
    architecture = tree.compile(hp.Tree("architecture", tree))()
    optimizer = keras.optimizers.Adam(hp.Float("learning_rate", 1e-3, 6e-3, sampling="log", default=2e-3))
    max_work = hp.Fixed("max_work", 200)

    inputs = keras.Input(input_shape)
    body = keras.Model(inputs, layers.Flatten()(architecture(inputs)))
    model = finish([keras.Input(input_shape), body], optimizer, classes, target_scale)
    limit_work([*body.layers, *model.layers[1:]], max_work)
    return model


@cache
def architectures(with_maps: bool = True) -> Tree:
    return Tree(primitive_set(with_maps), max_depth=10, max_size=60, initial_depth=(3, 4))


def primitive_set(with_maps: bool = True) -> gp.PrimitiveSetTyped:
    """Return a new set, which you may add to. Without maps it has dense networks only, for tables."""
    pset = gp.PrimitiveSetTyped("architecture", [], Network if with_maps else VectorBlock)
    for kind, sizes in SIZES.items():
        for size in sizes:
            pset.addTerminal(size, kind)
    pset.addPrimitive(dense, [Units], VectorBlock)
    pset.addPrimitive(dropout, [Rate], VectorBlock)
    pset.addTerminal(normalize, VectorBlock)
    pset.addTerminal(identity, VectorBlock)
    if with_maps:
        pset.addPrimitive(network, [MapBlock, MapBlock, VectorBlock], Network)
        for _ in range(3):  # as likely as all the joins together, or most random trees would only pool
            pset.addPrimitive(conv, [Filters, Kernel, Stride], MapBlock)
        pset.addTerminal(max_pool, MapBlock)
        pset.addTerminal(mean_pool, MapBlock)
    for kind in (VectorBlock, MapBlock) if with_maps else (VectorBlock,):
        pset.addPrimitive(sequence, [kind, kind], kind)
        pset.addPrimitive(branches, [kind, kind], kind)
        pset.addPrimitive(skip, [kind], kind)
    return pset


def network(early: Block, late: Block, head: Block) -> Block:
    """Two stages on feature maps with a pooling between them, then a head on the flattened result."""

    def block(x: Any) -> Any:
        x = late(max_pool(early(x)))
        while _positions(x) > FLATTENED_POSITIONS:
            x = max_pool(x)
        return head(layers.Flatten()(x))

    return block


def sequence(first: Block, second: Block) -> Block:
    return lambda x: second(first(x))


def branches(one: Block, other: Block) -> Block:
    """Run two blocks side by side, and join their channels."""
    return lambda x: layers.Concatenate()(_level(one(x), other(x)))


def skip(inner: Block) -> Block:
    """Add a block's input to its output, through a projection if their widths differ."""

    def block(x: Any) -> Any:
        x, y = _level(x, inner(x))
        return layers.Add()([x if x.shape == y.shape else layers.Dense(y.shape[-1], use_bias=False)(x), y])

    return block


def conv(filters: int, kernel: int, stride: int) -> Block:
    return lambda x: _activate(_sized("Conv", x)(filters, kernel, stride, padding="same", use_bias=False)(x))


def dense(units: int) -> Block:
    return lambda x: _activate(layers.Dense(units, use_bias=False)(x))


def dropout(rate: float) -> Block:
    return lambda x: layers.Dropout(rate)(x)


def normalize(x: Any) -> Any:
    return layers.BatchNormalization(momentum=0.8)(x)  # the usual 0.99 lags behind a short training


def max_pool(x: Any) -> Any:
    return _sized("MaxPooling", x)(2, padding="same")(x)


def mean_pool(x: Any) -> Any:
    return _sized("AveragePooling", x)(2, padding="same")(x)


def identity(x: Any) -> Any:
    return x


def _activate(x: Any) -> Any:
    return layers.ReLU()(normalize(x))


def _sized(layer: str, x: Any) -> Any:
    """Return the 1D or 2D class of a layer, whichever suits the tensor."""
    return getattr(layers, f"{layer}{len(x.shape) - 2}D")


def _level(*tensors: Any) -> list[Any]:
    """Pool each to the size of the smallest. Blocks only ever halve a map, so the sizes meet."""
    fewest, levelled = min(map(_positions, tensors)), []
    for x in tensors:
        while _positions(x) > fewest:
            x = max_pool(x)
        levelled.append(x)
    return levelled


def _positions(x: Any) -> int:
    return math.prod(x.shape[1:-1])
