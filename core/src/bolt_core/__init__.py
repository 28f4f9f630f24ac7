"""BOLT's core scores methods on benchmarks, and defines what a plugin must provide.

Its names are imported when they are first used, which keeps start-up short.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
