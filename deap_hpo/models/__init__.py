"""Network families: ordinary `build_model(hp)` functions."""
