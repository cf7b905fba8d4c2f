"""A strategy's state as named arrays, which is how a checkpoint holds it."""

from typing import Any

import numpy as np

from deap_hpo.history import Arrays
from deap_hpo.space.encodings import Encoding
from deap_hpo.space.individual import Cost, Individual
from deap_hpo.strategies import State


def pack(state: State, encoding: Encoding) -> Arrays:
    arrays: Arrays = {}
    for name, value in vars(state).items():
        if (individuals := _individuals_in(value)) is not None:
            arrays[f"{name}.genes"] = encoding.to_array(individuals)
            arrays[f"{name}.fitness"] = _fitness_table(individuals)
            trials = np.array([individual.trial for individual in individuals], int)
            arrays[f"{name}.trial"] = trials.squeeze() if isinstance(value, Individual) else trials
        else:
            arrays[name] = np.array(value)
            if arrays[name].dtype.kind not in "biufU":
                raise TypeError(f"A state holds numbers, arrays and individuals; {name} is {value!r}.")
    return arrays


def unpack(arrays: Arrays, encoding: Encoding) -> dict[str, Any]:
    """Return the state's fields by name."""
    fields: dict[str, Any] = {}
    for key, array in arrays.items():
        name, _, part = key.partition(".")
        if not part:
            fields[name] = array.copy() if array.ndim else array.item()
        elif part == "genes":
            individuals, trials = encoding.from_array(array), arrays[f"{name}.trial"]
            rows = zip(individuals, arrays[f"{name}.fitness"].tolist(), trials.ravel().tolist(), strict=True)
            for individual, fitness, trial in rows:
                individual.fitness, individual.trial = Cost([] if np.isnan(fitness[0]) else fitness), trial
            fields[name] = individuals if trials.ndim else individuals[0]
    return fields


def individuals_of(state: State) -> list[Individual]:
    """Return every individual in the state, once."""
    held = (individual for value in vars(state).values() for individual in _individuals_in(value) or [])
    return list({id(individual): individual for individual in held}.values())


def _individuals_in(value: Any) -> list[Individual] | None:
    if isinstance(value, Individual):
        return [value]
    return value if isinstance(value, list) and all(isinstance(item, Individual) for item in value) else None


def _fitness_table(individuals: list[Individual]) -> np.ndarray:
    """NaN marks the unscored. A failure from before the objectives were known fills its whole row."""
    rows = [individual.fitness.values or (np.nan,) for individual in individuals]
    width = max(map(len, rows), default=1)
    return np.array([row if len(row) == width else row[:1] * width for row in rows], float)
