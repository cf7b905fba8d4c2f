"""`python -m deap_hpo` is `deap-hpo`."""

from deap_hpo.cli import main

main()
