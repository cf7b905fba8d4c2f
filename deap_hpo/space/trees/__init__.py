"""Expression trees as a kind of parameter, for genetic programming."""
