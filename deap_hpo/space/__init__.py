"""What can be searched: parameters, the `hp` object, and their encodings as DEAP individuals."""
