"""Data that is read batch by batch: `tf.data` and `PyDataset`, in a form that can travel to workers."""

import copy
import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from deap_hpo.errors import InputError

_MOST_BYTES_TO_COPY = 200_000_000
_PASS_A_FUNCTION = "Pass a function that returns a tf.data.Dataset or a keras.utils.PyDataset instead."


@dataclass(frozen=True)
class Stream:
    open: Callable[[], Any]  # gives a fresh one, so that no trial sees where another left off
    identity: Any  # what a resumed run compares


def as_stream(data: Any) -> Stream | None:
    """Return None for anything that should be arrays."""
    if is_tf_dataset(data):
        return _from_tf_dataset(data)
    if is_py_dataset(data):
        return Stream(partial(_fresh, data), data)
    if isinstance(data, Iterator):
        raise InputError(
            f"A generator can be read only once, but every trial needs the data. {_PASS_A_FUNCTION}"
        )
    return Stream(data, data) if callable(data) else None


def opened(data: Any) -> Any:
    if not isinstance(data, Stream):
        return data
    batches = data.open()
    if not is_batched(batches):
        raise InputError(f"The function given as data returned {type(batches).__name__}. {_PASS_A_FUNCTION}")
    return batches


def is_batched(data: Any) -> bool:
    return is_tf_dataset(data) or is_py_dataset(data)


def is_tf_dataset(data: Any) -> bool:
    return inherits(data, "DatasetV2")


def is_py_dataset(data: Any) -> bool:
    return inherits(data, "PyDataset")


def inherits(thing: Any, name: str) -> bool:
    """`isinstance`, for a class whose library is slow to import or may be absent."""
    return any(base.__name__ == name for base in type(thing).__mro__)


def _from_tf_dataset(dataset: Any) -> Stream:
    """A pipeline cannot be pickled, but its graph can be sent."""
    import tensorflow as tf

    try:
        variant = tf.data.experimental.to_variant(dataset)
        serialised = tf.raw_ops.DatasetToGraphV2(
            input_dataset=variant, external_state_policy=1, strip_device_assignment=True
        ).numpy()  # policy 1 lets random augmentation through
        graph = tf.compat.v1.GraphDef.FromString(serialised)
    except Exception as error:
        raise InputError(
            f"This tf.data pipeline cannot be sent to workers: {error} {_PASS_A_FUNCTION}"
        ) from None
    nodes = [*graph.node, *(node for function in graph.library.function for node in function.node_def)]
    if any("PyFunc" in node.op for node in nodes):
        raise InputError(
            f"This tf.data pipeline calls Python, so it cannot be sent to workers. {_PASS_A_FUNCTION}"
        )
    # Names in a graph vary between processes. Operations and constants, such as file names, do not.
    parts = (
        node.attr["value"].SerializeToString(deterministic=True) if node.op == "Const" else node.op.encode()
        for node in nodes
    )
    identity = hashlib.sha256(b"".join(sorted(hashlib.sha256(part).digest() for part in parts)))
    return Stream(partial(_tf_dataset, serialised, dataset.element_spec), identity.hexdigest()[:32])


def _tf_dataset(serialised: bytes, element_spec: Any) -> Any:
    import tensorflow as tf

    with tf.device("CPU"):
        return tf.data.experimental.from_variant(
            tf.raw_ops.DatasetFromGraph(graph_def=serialised), element_spec
        )


def _fresh(dataset: Any) -> Any:
    """Copy it, since an epoch may reorder it. One that holds large arrays is shared, to spare the memory."""
    held = sum(value.nbytes for value in vars(dataset).values() if isinstance(value, np.ndarray))
    return copy.deepcopy(dataset) if held <= _MOST_BYTES_TO_COPY else dataset
