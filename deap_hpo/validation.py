"""Settings that check themselves, and refuse a mistake with one message."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from deap_hpo.errors import InputError, unknown


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", arbitrary_types_allowed=True, allow_inf_nan=False, defer_build=True
    )

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise self._explain(error.errors()[0]) from None

    @classmethod
    def within(cls, values: Mapping[str, Any]) -> Self:
        """Take this class's own settings from among more."""
        return cls(**{key: value for key, value in values.items() if key in cls.model_fields})

    def _explain(self, problem: ErrorDetails) -> InputError:
        key = str(problem["loc"][0]) if problem["loc"] else type(self).__name__
        if problem["type"] == "extra_forbidden":
            return unknown("setting", key, type(self).model_fields)
        if problem["type"] == "literal_error":
            choices = problem["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
            return unknown(key, str(problem["input"]), choices)
        if problem["type"] == "value_error":
            return InputError(": ".join([*map(str, problem["loc"][:1]), str(problem["ctx"]["error"])]))
        return InputError(f"{key} = {problem['input']!r}: {problem['msg'].lower()}.")
