"""Turns a job into a result with Keras, inside a worker."""
