"""The problem, pickled once into a nameless file that all the workers of a host map into memory.

The arrays lie outside the pickle, so workers share their pages until one writes to them.
"""

import inspect
import io
import mmap
import pickle
import struct
import tempfile
from annotationlib import Format, ForwardRef, get_annotations
from typing import IO, Any

import cloudpickle

from deap_hpo.errors import InputError, RunError
from deap_hpo.execution.executor import Problem
from deap_hpo.execution.user_code import pickle_unimportable_modules_by_value

ALIGNMENT = 64  # TensorFlow and JAX use an array in place only if it starts at such an address
PART_HEADER = struct.Struct(f"<Q{ALIGNMENT - 8}x")  # the size of the part that follows


class _Pickler(cloudpickle.Pickler):
    """Sends as text those annotations that only a type checker can resolve."""

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, ForwardRef):  # in a dataclass; it holds all the globals of its module
            return ForwardRef, (thing.__forward_arg__,)
        try:
            return super().reducer_override(thing)
        except NameError, AttributeError:  # cloudpickle evaluates a function's annotations
            if not inspect.isfunction(thing):
                raise
            thing.__annotations__ = get_annotations(thing, format=Format.STRING)
            return super().reducer_override(thing)


def pack(problem: Problem) -> IO[bytes]:
    """Return an open file that holds the problem, and vanishes when the last process closes it."""
    pickle_unimportable_modules_by_value()
    code = io.BytesIO()
    arrays: list[pickle.PickleBuffer] = []
    try:
        _Pickler(code, protocol=5, buffer_callback=arrays.append).dump(problem)
    except Exception as error:
        raise InputError(
            f"The function or its data cannot be sent to a worker: {error}. Create such objects (open files, "
            "locks, connections) inside the function, or use workers=0 to stay in this process."
        ) from error
    try:
        parcel = tempfile.TemporaryFile()  # noqa: SIM115 - the caller closes it
        for part in [code.getbuffer(), *(array.raw() for array in arrays)]:
            parcel.writelines([PART_HEADER.pack(part.nbytes), part, bytes(-part.nbytes % ALIGNMENT)])
        parcel.flush()
    except OSError as error:
        raise RunError(f"The data cannot be written for the workers: {error}. Set TMPDIR.") from error
    return parcel


def parts_of(descriptor: int) -> list[memoryview]:
    """Return the pickle, then the contents of each array."""
    rest = memoryview(mmap.mmap(descriptor, 0, access=mmap.ACCESS_COPY))
    parts = []
    while rest:
        (size,) = PART_HEADER.unpack_from(rest)
        parts.append(rest[ALIGNMENT : ALIGNMENT + size])
        rest = rest[ALIGNMENT + size + -size % ALIGNMENT :]
    return parts


def unpack(descriptor: int) -> Problem:
    code, *arrays = parts_of(descriptor)
    return pickle.loads(code, buffers=arrays)
