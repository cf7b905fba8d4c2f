"""Seeds are derived from where the search stands, so no random state is ever stored."""

import hashlib
import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


def derive_seed(*parts: int | str) -> int:
    """Return a 31-bit seed that is the same for the same parts in every process."""
    digest = hashlib.blake2b(repr(parts).encode(), digest_size=4).digest()
    return int.from_bytes(digest) >> 1


@contextmanager
def seeded(*parts: int | str) -> Iterator[None]:
    """Seed the global generators, which DEAP draws from, and give the caller's state back after."""
    seed = derive_seed(*parts)
    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
