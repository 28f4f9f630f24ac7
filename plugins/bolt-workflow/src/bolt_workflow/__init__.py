"""BOLT on your own data: audit, fit, predict, evaluate, discover, review, promote and serve."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
