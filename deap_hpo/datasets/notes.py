"""Tells the user how their data was read."""

import sys


def note(message: str) -> None:
    print(message, file=sys.stderr)
