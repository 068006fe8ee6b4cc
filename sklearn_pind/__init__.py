"""Particle Impact Noise Detection as scikit-learn estimators."""

import lazy_loader

# Names load on first use, from the stub beside this file, so that importing costs nothing.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
