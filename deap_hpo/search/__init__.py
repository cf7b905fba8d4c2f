"""From a strategy's proposals to recorded trials: the cache, the budget, and the one loop."""
