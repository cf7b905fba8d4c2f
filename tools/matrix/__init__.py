"""Training speed against `model.fit`, by kind of network, size of data, backend and interface."""
