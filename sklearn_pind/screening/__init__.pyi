from .batch import DeviceResult as DeviceResult
from .batch import screen_file as screen_file
from .batch import screen_recording as screen_recording
from .detector import ParticleDetector as ParticleDetector
from .evidence import Evidence as Evidence
from .lot import Lot as Lot
from .lot import judge_lot as judge_lot
from .report import write_report as write_report
