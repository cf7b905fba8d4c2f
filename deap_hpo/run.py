"""What `python -m scoop deap_hpo.run` starts: the command `deap-hpo run`, with SCOOP carrying the trials."""

import sys
from collections.abc import Sequence

from deap_hpo import cli


def main(arguments: Sequence[str]) -> None:
    cli.main(["run", *arguments])


if __name__ == "__main__":
    main(sys.argv[1:])
