"""The command line. It is a thin shell over the API, and loads nothing for its help."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
