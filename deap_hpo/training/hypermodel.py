"""Stand-ins for the KerasTuner classes that a model's code names. KerasTuner's own work as well."""

from typing import Any

from deap_hpo.space.hp import HyperParameters


class HyperModel:
    """Define `build`. Define `fit` too, to tune the training or to score the model yourself."""

    def __init__(self, name: str | None = None) -> None:
        self.name = name

    def build(self, hp: HyperParameters) -> Any:
        raise NotImplementedError

    def fit(self, hp: HyperParameters, model: Any, *args: Any, **kwargs: Any) -> Any:
        """Return the history of `model.fit`, a dict of metrics, or the objective's value."""
        return model.fit(*args, **kwargs)


class FailedTrialError(Exception):
    """Rejects a configuration: free while the model is built, as a failed trial once it trains."""
