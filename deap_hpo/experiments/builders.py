"""A `build_model` that is named, not imported: only a worker loads it, and Keras with it."""

import importlib
import inspect
import sys
import tokenize
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from deap_hpo.api.fingerprints import text_fingerprint
from deap_hpo.errors import InputError, unknown
from deap_hpo.models import FAMILIES
from deap_hpo.signatures import signature


@dataclass(frozen=True)
class NamedBuilder:
    """A family, or `FILE.py:NAME`. Either gets those of `arguments` that its signature names."""

    module: str  # a family's name, or a file's path
    name: str
    arguments: Mapping[str, Any]
    source: str | None = None  # a file's text travels, so other hosts need no copy

    @classmethod
    def find(cls, model: str, arguments: Mapping[str, Any]) -> Self:
        file, separator, name = model.rpartition(".py:")
        if not separator:
            if model.endswith(".py"):
                raise InputError(f"Name the function too: {model}:build_model.")
            if model not in FAMILIES:
                raise unknown("model family", model, FAMILIES)
            return cls(model, "build_model", arguments)
        path = Path(f"{file}.py")
        try:
            with tokenize.open(path) as text:
                source = text.read()
            compile(source, path, "exec")
        except (OSError, SyntaxError, ValueError) as error:
            raise InputError(f"Cannot use {path}: {error}") from None
        sys.path.insert(0, str(path.parent))  # for the modules beside it
        return cls(str(path), name, arguments, source)

    def identity(self) -> dict[str, str]:
        """A family goes by its name alone, so that a run outlives an upgrade."""
        if self.source is None:
            return {"name": self.module, "source": "built in"}
        return {"name": self.name, "source": text_fingerprint(self.source)}

    @cached_property
    def loaded(self) -> Any:
        """The function or, for a class such as a `HyperModel`, an instance."""
        module = self._import()
        if not hasattr(module, self.name):
            raise unknown(f"name in {self.module}", self.name, (key for key in vars(module) if key[0] != "_"))
        target = getattr(module, self.name)
        if not (inspect.isfunction(target) or inspect.isclass(target)):
            return target
        wanted = signature(target).parameters
        bound = partial(target, **{key: value for key, value in self.arguments.items() if key in wanted})
        return bound() if inspect.isclass(target) else bound

    def custom_objects(self) -> dict[str, Any]:
        """The file's classes and functions, which Keras needs to load a model that uses them."""
        return {name: value for name, value in vars(self._import()).items() if callable(value)}

    def _import(self) -> ModuleType:
        if self.source is None:
            return importlib.import_module(f"deap_hpo.models.{self.module}")
        module = ModuleType(Path(self.module).stem)
        module.__file__ = self.module
        sys.modules.setdefault(module.__name__, module)
        try:
            exec(compile(self.source, self.module, "exec"), vars(module))
        except Exception as error:
            raise InputError(f"Importing {self.module} raised {type(error).__name__}: {error}") from error
        return module
