"""Data sets: arrays in, arrays out, and no Keras."""
