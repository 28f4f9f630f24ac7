"""BOLT: open-world text classification. Names load when first used, to keep start-up short."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
