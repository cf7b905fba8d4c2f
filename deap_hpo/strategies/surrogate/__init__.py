"""Models of a run's history, which `auto` and `bayes` decide by. They need SciPy, so import them late."""
