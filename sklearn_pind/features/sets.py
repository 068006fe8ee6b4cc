"""The named feature sets. Each feature is the function of that name in ``formulas``."""

ceemdan7 = (
    "energy",
    "spectrum_variance",
    "energy_entropy_ratio",
    "autocorrelation_peak",
    "spectral_centroid",
    "pulse_duration",
    "wavelet_product",
)
pulse14 = (
    "area",
    "area_asymmetry",
    "rise_fraction",
    "pulse_duration",
    "mean_power",
    "duty_ratio",
    "crest_factor",
    "polarity_ratio",
    "peak_band_share",
    "zero_crossing_rate",
    "variance",
    "spectral_centroid",
    "rms_frequency",
    "spectral_spread",
)
time22 = (
    "mean",
    "standard_deviation",
    "rms",
    "root_amplitude",
    "kurtosis",
    "skewness",
    "crest_factor",
    "margin_factor",
    "form_factor",
    "impulse_factor",
    "maximum",
    "minimum",
    "peak_to_peak",
    "absolute_mean",
    "peak_amplitude",
    "root_sum_of_squares",
    "coefficient_of_variation",
    "energy",
    "cubic_mean",
    "peak_mean",
    "shape_factor",
    "clearance_factor",
)
eddy_current = (
    "peak_amplitude",
    "peak_time",
    "zero_crossing_time",
    "mean",
    "standard_deviation",
    "skewness",
    "crest_factor",
    "kurtosis",
    "fundamental_amplitude",
    "third_harmonic_amplitude",
)
ultrasonic = (
    "echo_peak",
    "second_echo_peak",
    "defect_band_mean",
    "standard_deviation",
    "kurtosis",
    "echo_time",
)

SETS = {
    "ceemdan7": ceemdan7,
    "pulse14": pulse14,
    "time22": time22,
    "eddy_current": eddy_current,
    "ultrasonic": ultrasonic,
}
IN_NO_SET = ("peak_frequency", "spectral_entropy")
