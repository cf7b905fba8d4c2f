"""The Python interface: `tune`, `minimize`, `Search`, `load`, and the `Run` that they give."""
