"""Speed of the stages and methods that take recordings."""

from functools import partial
from typing import Any

import emd
import numpy as np
import openae.features
import PyEMD
import pywt
import tsfel
from scipy import ndimage, signal, stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline

import sklearn_pind as pind
from sklearn_pind import dsp
from sklearn_pind.datasets import make_depth_dataset, make_pind_dataset, simulate_pind
from sklearn_pind.evaluation import evaluate
from sklearn_pind.screening import screen_recording

from .common import mfcc, minirocket, per_recording, real
from .timing import Race, case

FIXED = {"stop_method": "fixed", "max_iters": 10, "energy_thresh": None}
TWELVE = (
    *("energy", "rms", "peak_amplitude", "crest_factor", "impulse_factor", "shape_factor"),
    *("clearance_factor", "kurtosis", "skewness", "zero_crossing_rate"),
    *("spectral_centroid", "spectral_variance"),
)
TSFEL_TWELVE = (
    *("Absolute energy", "Root mean square", "Max", "Min", "Mean", "Variance", "Kurtosis"),
    *("Skewness", "Zero crossing rate", "Area under the curve"),
    *("Spectral centroid", "Spectral spread"),
)


def runs(n_samples: int, count: int = 1) -> list[pind.Recording]:
    options = {"shaker_frequency": 250} if n_samples < 10**6 else {}
    return [
        simulate_pind(duration=(n_samples + 37 * seed) / 1e6, random_state=seed, **options)[0]
        for seed in range(count)
    ]


def labelled(count: int, duration: float = 0.03) -> tuple[Any, Any, Any]:
    data = make_pind_dataset(
        n_specimens=count // 16, n_runs=1, duration=duration, shaker_frequency=100
    )
    return data.recordings, data.labels, data.groups


def pyemd(x: Any, trials: int) -> Any:
    return PyEMD.CEEMDAN(trials, 0.15, PyEMD.EMD(FIXE=10), parallel=False)(x, max_imf=8)


def emd_modes(x: Any, count: int) -> Any:
    return emd.sift.sift(x, max_imfs=count, energy_thresh=None, imf_opts=FIXED)


@case("`CEEMDANDenoiser`, 8 recordings", "PyEMD, `FIXE=10` ‡", "samples", 2000, 20_000, 200_000)
def _(size: int) -> Race:
    X = runs(size, 8)
    return Race(lambda: pind.CEEMDANDenoiser().transform(X), lambda: pyemd(X[0].samples, 4), 8 * 50)


@case("`dsp.ceemdan`", "emd ‡", "samples", 2000, 20_000, 200_000)
def _(size: int) -> Race:
    x = runs(size)[0].samples
    # Here emd takes one mode more than max_imfs.
    options = {"nensembles": 8, "max_imfs": 7, "energy_thresh": None, "imf_opts": FIXED}
    options["noise_seed"] = 0
    return Race(lambda: dsp.ceemdan(x), lambda: emd.sift.complete_ensemble_sift(x, **options), 25)


@case("`dsp.ceemdan`", "itself on 20,000, per sample", "samples", 1_000_000)
def _(size: int) -> Race:
    long, short = runs(size)[0].samples, runs(20_000)[0].samples
    return Race(lambda: dsp.ceemdan(long), lambda: dsp.ceemdan(short), size / 20_000)


for count, name in ((8, "8 recordings"), (1, "one recording")):

    @case(f"`CEEMDANDenoiser(n_jobs=2)`, {name}", "itself on one core", "samples", 20_000)
    def _(size: int, count: int = count) -> Race:
        X = runs(size, count)
        return Race(*(partial(pind.CEEMDANDenoiser(n_jobs=n).transform, X) for n in (2, 1)))


@case("`EEMDDenoiser`", "emd ‡", "samples", 2000, 20_000, 200_000)
def _(size: int) -> Race:
    (recording,) = X = runs(size)
    noisy = recording.samples + np.random.default_rng(0).normal(
        0, 0.15 * recording.samples.std(), size
    )
    return Race(lambda: pind.EEMDDenoiser().transform(X), lambda: emd_modes(noisy, 8), 200)


@case("`EMDDenoiser`", "emd", "samples", 2000, 20_000, 200_000)
def _(size: int) -> Race:
    X = runs(size)
    return Race(lambda: pind.EMDDenoiser().transform(X), lambda: emd_modes(X[0].samples, 8))


@case("`WaveletDenoiser`", "PyWavelets", "samples", 2000, 20_000, 200_000, thin=True)
def _(size: int) -> Race:
    def plain(x: Any) -> Any:
        coarse, *details = pywt.wavedec(x.copy(), "db4", level=5)
        limit = np.median(np.abs(details[-1])) / 0.6745 * np.sqrt(2 * np.log(x.size))
        return pywt.waverec([coarse, *(pywt.threshold(d, limit) for d in details)], "db4")

    X = runs(size, 8)
    return Race(lambda: pind.WaveletDenoiser().transform(X), lambda: [plain(r.samples) for r in X])


@case(
    "`PulseEndpointTransformer`",
    "SciPy STFT and variance",
    "samples",
    100_000,
    3_000_000,
    30_000_000,
)
def _(size: int) -> Race:
    def plain(x: Any) -> Any:
        level = np.abs(signal.stft(x, nperseg=200, noverlap=120)[2]).var(axis=0)
        return ndimage.label(level > 3 * np.median(level))

    X = runs(size)
    return Race(lambda: pind.PulseEndpointTransformer().transform(X), lambda: plain(X[0].samples))


@case("`ParticleDetector`", "one SciPy STFT", "samples", 1_000_000, 12_000_000, 60_000_000)
def _(size: int) -> Race:
    X = runs(size)
    return Race(lambda: pind.ParticleDetector().predict(X), lambda: signal.stft(X[0].samples))


@case("Verdict and material", "two SciPy STFTs", "samples", 1_000_000, 12_000_000, 60_000_000)
def _(size: int) -> Race:
    (recording,), model = runs(size), pind.make_method("material").fit(*labelled(32)[:2])
    ours = partial(screen_recording, recording, pind.ParticleDetector(), model)
    return Race(ours, lambda: signal.stft(recording.samples), 2)


def pulses(count: int) -> list[Any]:
    rng = np.random.default_rng(0)
    return [
        rng.standard_normal(n) * np.exp(-np.arange(n) / 200) for n in rng.integers(600, 901, count)
    ]


def openae_features(x: Any) -> list[float]:
    x = x.astype(np.float32)
    given = openae.features.Input(1e6, x, np.fft.rfft(x))
    return [getattr(openae.features, name)(given) for name in TWELVE]


def tsfel_features(signals: Any) -> Any:
    settings = tsfel.get_features_by_domain()
    for domain in settings.values():
        for name, feature in domain.items():
            feature["use"] = "yes" if name in TSFEL_TWELVE else "no"
    return tsfel.time_series_features_extractor(settings, signals, fs=1e6, verbose=0, n_jobs=None)


@case(
    "`PINDFeaturizer`, pulse14 and time22",
    "openae-core, 12 features",
    "pulses",
    1000,
    10_000,
    100_000,
)
def _(size: int) -> Race:
    X, featurizer = pulses(size), pind.PINDFeaturizer(["pulse14", "time22"], sample_rate=1e6)
    return Race(lambda: featurizer.fit_transform(X), lambda: [openae_features(x) for x in X])


@case(
    "`PINDFeaturizer`, pulse14 and time22", "TSFEL, 12 features ‡", "pulses", 1000, 10_000, 100_000
)
def _(size: int) -> Race:
    X, featurizer = pulses(size), pind.PINDFeaturizer(["pulse14", "time22"], sample_rate=1e6)
    return Race(lambda: featurizer.fit_transform(X), lambda: tsfel_features(X[:500]), size / 500)


def plain_seven(recording: pind.Recording) -> list[float]:
    x = recording.samples.copy()
    S, lags = np.abs(np.fft.rfft(x)), signal.correlate(x, x)[x.size - 1 :]
    means = [np.abs(detail).mean() for detail in pywt.wavedec(x, "db4", level=10)[1:]]
    spectral = [S.var(), x @ x / stats.entropy(S**2), np.average(np.arange(S.size), weights=S)]
    return [
        x @ x,
        *spectral,
        lags[np.argmax(lags < 0) :].max(),
        x.size,
        max(means[:5]) * max(means[5:]),
    ]


@case(
    "`PINDFeaturizer`, ceemdan7",
    "SciPy and PyWavelets",
    "samples",
    8000,
    20_000,
    200_000,
    thin=True,
)
def _(size: int) -> Race:
    X = runs(size, 8)
    return Race(lambda: pind.PINDFeaturizer().fit_transform(X), lambda: [plain_seven(r) for r in X])


@case("`ImpactFeaturizer`", "librosa MFCC, same frame lengths", "samples", 4000, 40_000, 400_000)
def _(size: int) -> Race:
    X = runs(size, 8)
    ours = partial(pind.ImpactFeaturizer().fit_transform, X)
    return Race(ours, lambda: [mfcc(each, length) for each in X for length in (128, 512, 2048)])


def plain_spectra(recording: pind.Recording) -> Any:
    modes = emd_modes(recording.samples, 3)[:, :4]
    return 10 * np.log10(signal.welch(modes.T, nperseg=1024)[1][:, 1:].ravel() + 1e-20)


@case("`MultiScaleSpectrum`", "emd and SciPy Welch", "samples", 2000, 20_000, 200_000)
def _(size: int) -> Race:
    X = runs(size, 4)
    return Race(
        lambda: pind.MultiScaleSpectrum().fit_transform(X), lambda: list(map(plain_spectra, X))
    )


def plain_average(x: Any) -> Any:
    periods = x.reshape(-1, 2000)
    strays = periods - np.median(periods, axis=0)
    low, high = np.quantile(strays, [0.25, 0.75])
    fine = (strays > low - 1.5 * (high - low)) & (strays < high + 1.5 * (high - low))
    return np.where(fine, periods, ndimage.uniform_filter1d(periods, 5)).mean(axis=0)


@case("`PeriodAverager`", "NumPy", "periods", 6, 60, 600, thin=True)
def _(size: int) -> Race:
    X = [np.tile(r.samples, size // 6) for r in make_depth_dataset([1]).recordings["eddy_current"]]
    ours = partial(pind.PeriodAverager(100, sample_rate=2e5).transform, X)
    return Race(ours, lambda: list(map(plain_average, X)))


def plain_difference(x: Any, reference: Any) -> Any:
    return ndimage.shift(x, x.size - 1.0 - signal.correlate(x, reference).argmax()) - reference


@case("`ReferenceSubtractor`", "SciPy", "samples", 500, 5000, 50_000, thin=True)
def _(size: int) -> Race:
    X = [each.samples[:size] for each in runs(size, 20)]
    stage = pind.ReferenceSubtractor(X[:1]).fit(X)
    return Race(lambda: stage.transform(X), lambda: [plain_difference(x, X[0]) for x in X])


@case("`material`, cross-validated and trained", "MiniRocket ‡", "`waste_drop` recordings", 360)
def _(size: int) -> Race:
    X, y, groups = real("waste_drop")
    ours, theirs = pind.make_method("material"), minirocket(X)
    theirs.fit(X[::30], y[::30])
    return Race(
        lambda: (evaluate(ours, X, y, groups), ours.fit(X, y, classify__groups=groups)),
        # Its time goes by the recordings transformed, which is all of them in each of four fits.
        lambda: theirs.fit(X[groups != groups[0]], y[groups != groups[0]]).predict(
            X[groups == groups[0]]
        ),
        scale=4,
        once=True,
    )


@case("`material`, trained", "MiniRocket ‡", "recordings", 32, 160, 1600)
def _(size: int) -> Race:
    X, y, _ = labelled(size)
    few = slice(None, None, size // 32)
    return Race(
        lambda: pind.make_method("material").fit(X, y),
        lambda: minirocket(X).fit(X[few], y[few]),
        size / 32,
    )


@case("`ceemdan-bp`, trained", "its decompositions alone in PyEMD ‡", "recordings", 16, 64, 640)
def _(size: int) -> Race:
    X, y, _ = labelled(size)
    model = pind.make_method("ceemdan-bp")
    stitched = model[0].transform(X[:: size // 4])
    return Race(
        lambda: model.fit(X, y), lambda: [pyemd(r.samples, 4) for r in stitched], 50 * size / 4
    )


@case("`GridSearchCV` of `ceemdan-bp`, cached", "`Pipeline(memory=)`", "recordings", 32)
def _(size: int) -> Race:
    X, y, groups = labelled(size)
    grid, folders = {"denoise__screening": ["noise", "kurtosis"]}, map(str, range(1000))

    def search(model: Any) -> Any:
        return GridSearchCV(model, grid, cv=GroupKFold(4)).fit(X, y, groups=groups)

    return Race(
        lambda: search(pind.make_method("ceemdan-bp", memory=next(folders))),
        lambda: search(pind.make_method("ceemdan-bp").set_params(memory=next(folders))),
    )


@case("`fusion-forest`, trained", "its forests alone", "recordings", 16, 160, 1600, thin=True)
def _(size: int) -> Race:
    X, y, _ = labelled(size)
    model = pind.make_method("fusion-forest").fit(X, y)
    split = [each.split() for each in model[0].transform(X)]
    table = pind.PINDFeaturizer("pulse14").fit_transform([p for some in split for p in some])
    labels, inner = np.repeat(y, list(map(len, split))), model[-1].estimator.estimator
    return Race(lambda: model.fit(X, y), lambda: inner.fit(table, labels))


@case("`pump-fault`, trained", "TSFEL and a forest", "recordings", 64, 640, 6400)
def _(size: int) -> Race:
    X, y, _ = labelled(size, 0.004)
    return Race(
        lambda: pind.make_method("pump-fault").fit(X, y),
        lambda: RandomForestClassifier().fit(tsfel_features([each.samples for each in X]), y),
    )


@case("`defect-depth`, trained", "SciPy, TSFEL and its regressor", "recordings", 32, 320, 3200)
def _(size: int) -> Race:
    data = make_depth_dataset(n_specimens=size // 32)
    X, reference = data.recordings["ultrasonic"], data.references["ultrasonic"]
    model = pind.make_method("defect-depth", reference=reference)

    def plain() -> Any:
        table = tsfel_features([plain_difference(each.samples, reference[0].samples) for each in X])
        return model[-3:].fit(table, data.depths_mm)

    return Race(lambda: model.fit(X, data.depths_mm), plain)


@case("`mill-load`, trained", "emd, SciPy and its ensemble", "recordings", 32, 160, 1600)
def _(size: int) -> Race:
    X, _, groups = labelled(size, 0.004)
    ensemble = pind.make_method("mill-load", ensemble__scales=4)[-1]
    plain = make_pipeline(per_recording(plain_spectra), ensemble)
    return Race(lambda: pind.make_method("mill-load").fit(X, groups), lambda: plain.fit(X, groups))
