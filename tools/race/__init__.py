"""How soon each tuner finds a good network: the same `build_model`, the same machine, a real clock."""
