"""Finds what is known about a genome without asking a worker."""

from deap_hpo.trials import Config, config_key


class Cache[Value]:
    """Values by configuration.

    A model's code reads its parameters in an order that only their values decide. So a genome that
    agrees with a known configuration on that configuration's names must resolve to it.
    """

    def __init__(self) -> None:
        self._values: dict[str, Value] = {}
        self._name_sets: dict[frozenset[str], None] = {}

    def add(self, config: Config, value: Value) -> None:
        self._values[config_key(config)] = value
        self._name_sets[frozenset(config)] = None

    def get(self, config: Config) -> Value | None:
        return self._values.get(config_key(config))

    def match(self, genome: Config) -> Value | None:
        """Return the value of the configuration that the genome contains, whatever its inactive genes."""
        for names in self._name_sets:
            if names <= genome.keys() and (found := self.get({n: genome[n] for n in names})) is not None:
                return found
        return None
