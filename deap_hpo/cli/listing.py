"""`deap-hpo list`."""

from deap_hpo.datasets import BUILT_IN
from deap_hpo.experiments.tables import PRESETS, read_experiment
from deap_hpo.models import FAMILIES
from deap_hpo.strategies import STRATEGIES


def list_names() -> None:
    """List the presets, strategies, data sets and model families."""
    sections = {
        "Presets": {name: read_experiment(name)["description"] for name in PRESETS},
        "Strategies": {
            name: (kind.__doc__ or "").splitlines()[0].rstrip(".") for name, kind in STRATEGIES.items()
        },
        "Data sets": BUILT_IN,
        "Model families": FAMILIES,
    }
    blocks = (
        "\n".join([title, *(f"  {name:<24}{text}" for name, text in entries.items())])
        for title, entries in sections.items()
    )
    print("\n\n".join(blocks))
