"""Find good Keras networks by evolution."""

import lazy_loader

# The public names are in __init__.pyi. They load on first use, so that a worker imports only what it runs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
