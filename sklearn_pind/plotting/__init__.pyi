from .features import plot_chosen_bins as plot_chosen_bins
from .features import plot_features_by_class as plot_features_by_class
from .features import plot_ranking as plot_ranking
from .results import plot_confusion as plot_confusion
from .results import plot_predictions as plot_predictions
from .signals import plot_modes as plot_modes
from .signals import plot_pulses as plot_pulses
