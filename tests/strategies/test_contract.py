import pytest

from deap_hpo.strategies import STRATEGIES, create
from deap_hpo.testing import StrategyContract

VARIANTS = [
    *((name, {}) for name in STRATEGIES),
    ("ga", {"encoding": "integer", "select": "roulette", "elitism": "modified"}),
    ("ga-es", {"encoding": "binary", "samples": 3}),
]


class TestEveryStrategy(StrategyContract):
    @pytest.fixture(autouse=True, params=VARIANTS, ids=lambda variant: "-".join([variant[0], *variant[1]]))
    def _choose(self, request):
        self.name, self.settings = request.param

    def strategy(self):
        small = {"population": 5} if "population" in STRATEGIES[self.name].model_fields else {}
        return create(self.name, **small | self.settings)
