"""Stands in for SCOOP's launcher under `python -m scoop [options] deap_hpo.run [arguments]`.

The stock launcher takes the program for a file name. `deap_hpo.pth` puts this module in its place, for that
one command.
"""

import argparse
import sys

from deap_hpo import run
from deap_hpo.execution.hosts import ScoopCommand, scoop_command

PROGRAM = "deap_hpo.run"


def main() -> None:
    program = sys.argv.index(PROGRAM)
    options = _parser().parse_args(sys.argv[1:program])
    arguments = sys.argv[program + 1 :]
    if options.n is not None:
        arguments = ["--workers", str(options.n), *arguments]
    if options.hostfile is not None:
        arguments = ["--hostfile", options.hostfile, *arguments]
    scoop_command.set(ScoopCommand(options.hosts, options.python_interpreter))
    run.main(arguments)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m scoop",
        usage=f"%(prog)s [-n N] [--hostfile FILE] {PROGRAM} [arguments of deap-hpo run]",
    )
    parser.add_argument("-n", type=int, help="how many workers, over all hosts")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--hostfile", metavar="FILE", help="one host a line: HOST [WORKERS] [python=PATH]")
    where.add_argument("--hosts", "--host", nargs="+", default=(), metavar="HOST")
    parser.add_argument("--python-interpreter", metavar="PATH", help="the Python to start on the hosts")
    parser.add_argument("--tunnel", action="store_true", help="always on")
    parser.add_argument("-v", "--verbose", "-q", "--quiet", action="count", help="without effect")
    return parser
