from .conditioning import PeriodAverager as PeriodAverager
from .conditioning import ReferenceSubtractor as ReferenceSubtractor
from .denoisers import CEEMDANDenoiser as CEEMDANDenoiser
from .denoisers import EEMDDenoiser as EEMDDenoiser
from .denoisers import EMDDenoiser as EMDDenoiser
from .denoisers import WaveletDenoiser as WaveletDenoiser
from .endpoints import PulseEndpointTransformer as PulseEndpointTransformer
from .endpoints import with_pulses as with_pulses
