from .crossval import OptimisticScoreWarning as OptimisticScoreWarning
from .crossval import compare as compare
from .crossval import compare_denoisers as compare_denoisers
from .crossval import evaluate as evaluate
from .crossval import tune as tune
from .metrics import class_report as class_report
from .results import Evaluation as Evaluation
from .stationarity import check_stationarity as check_stationarity
