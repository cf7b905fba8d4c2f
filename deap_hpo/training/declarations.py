"""Reads a space that was declared beforehand: ours, KerasTuner's, or a dict of parameters."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from deap_hpo.errors import InputError
from deap_hpo.space.hp import Declaration, HyperParameters
from deap_hpo.space.space import Space


def declarations_of(hyperparameters: Any) -> list[Declaration]:
    if hyperparameters is None:
        return []
    if isinstance(hyperparameters, HyperParameters):
        return list(hyperparameters.declarations)
    if isinstance(hyperparameters, Mapping):
        return [
            Declaration(name, replace(parameter, when=None), tuple((parameter.when or {}).items()))
            for name, parameter in Space.checked(hyperparameters).items()
        ]
    if hasattr(hyperparameters, "space") and hasattr(hyperparameters, "get_config"):
        return _redeclared(hyperparameters.get_config()["space"]).declarations
    raise InputError(f"hyperparameters is a HyperParameters object or a dict, not {hyperparameters!r}.")


def _redeclared(entries: list[dict[str, Any]]) -> HyperParameters:
    """KerasTuner describes each parameter by the very arguments that declare it."""
    hp = HyperParameters()
    for entry in entries:
        arguments = dict(entry["config"])
        with ExitStack() as scopes:
            for condition in arguments.pop("conditions"):
                parent = condition["config"]
                scopes.enter_context(hp.conditional_scope(parent["name"], parent["values"]))
            getattr(hp, entry["class_name"])(**arguments)
    return hp
