"""CrackTwin: drone photos in, cracks in the owner's IFC model out."""

import lazy_loader

# `__init__.pyi` lists the names. Each is loaded when it is first used, so that the command's help comes at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
