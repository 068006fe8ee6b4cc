from .featurizer import PINDFeaturizer as PINDFeaturizer
from .formulas import ratio as ratio
from .impact import ImpactFeaturizer as ImpactFeaturizer
from .multiscale import MultiScaleSpectrum as MultiScaleSpectrum
from .signals import Signals as Signals
