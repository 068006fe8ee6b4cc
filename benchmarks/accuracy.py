"""The accuracy tables. All but the simulated rows need the real data beside the checkout."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import welch
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline

import sklearn_pind as pind
from sklearn_pind._fitting import final_step, fit_with
from sklearn_pind.datasets import make_depth_dataset, make_pind_dataset, sensor_noise, simulate_pind
from sklearn_pind.dsp import find_pulses
from sklearn_pind.evaluation import compare_denoisers, evaluate
from sklearn_pind.features.impact import FAMILIES
from sklearn_pind.recording import as_batch

from .common import ROOT, arrays, mfcc_svc, minirocket, per_recording, real

IMPACTS = ("coin_drop", "waste_drop", "bulk_material")


def write(name: str, table: pd.DataFrame) -> None:
    if not isinstance(table.index, pd.RangeIndex):
        table = table.rename_axis("").reset_index()
    cells = table.map(lambda value: f"{value:.3f}" if isinstance(value, float) else str(value))
    lines = [list(table), ["---"] * table.shape[1], *cells.to_numpy().tolist()]
    text = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    (ROOT / "docs" / "tables" / f"{name}.md").write_text(text, encoding="utf-8")
    print(text)


def noisy(X: Any) -> Any:
    rng = np.random.default_rng(0)
    return as_batch(
        replace(r, samples=rng.normal(r.samples, r.samples.std() / 10**0.25)) for r in X
    )


def impact_sets() -> dict[str, Any]:
    data = make_pind_dataset(n_specimens=3, duration=0.1, random_state=1)
    return {name: real(name) for name in IMPACTS} | {
        "simulated": (data.recordings, data.labels, data.groups)
    }


def clean_and_noisy(models: list[Any], X: Any, y: Any, groups: Any) -> str:
    tests, scores = (X, noisy(X)), []
    for model in models:
        guesses = np.array([y, y])
        for group in np.unique(groups):
            out = groups == group
            fitted = fit_with(clone(model), X[~out], y[~out], groups=groups[~out])
            guesses[:, out] = [fitted.predict(each[out]) for each in tests]
        scores.append([balanced_accuracy_score(y, guess) for guess in guesses])
    return "{:.3f} ({:.2f})".format(*np.mean(scores, axis=0))


def materials() -> pd.DataFrame:
    def column(X: Any, y: Any, groups: Any) -> dict[str, str]:
        models = {
            "`material`": [pind.make_method("material", random_state=seed) for seed in range(3)],
            "MFCC + SVC": [mfcc_svc()],
            "MiniRocket": [minirocket(X)],
        }
        return {name: clean_and_noisy(some, X, y, groups) for name, some in models.items()}

    return pd.DataFrame({name: column(*data) for name, data in impact_sets().items()})


def ablation() -> pd.DataFrame:
    changes: dict[str, dict[str, Any]] = {
        "`material`": {},
        "no noisy copies": {"classify__noise_db": ()},
    }
    for family in FAMILIES:
        featurizer = pind.ImpactFeaturizer([each for each in FAMILIES if each != family])
        changes[f"no {family}"] = {"classify__featurizer": featurizer}
    changes["one frame length"] = {
        "classify__featurizer": pind.ImpactFeaturizer(frame_lengths=[512])
    }
    models = {name: pind.make_method("material", **params) for name, params in changes.items()}
    columns = {}
    for name, (X, y, groups) in impact_sets().items():
        columns[name] = {
            key: clean_and_noisy([model], X, y, groups) for key, model in models.items()
        }
        denoise = make_pipeline(models["`material`"][0], pind.CEEMDANDenoiser(n_trials=20))
        score = evaluate(models["`material`"][-1], denoise.fit_transform(X), y, groups).mean
        columns[name]["CEEMDAN first (20 trials)"] = f"{score:.3f}"
    return pd.DataFrame(columns)


def unknowns() -> pd.DataFrame:
    X, y, groups = real("waste_drop")
    rows = {}
    for held in np.unique(y):
        parts = []
        for group in np.unique(groups):
            train = (groups != group) & (y != held)
            model = fit_with(pind.make_method("material"), X[train], y[train], groups=groups[train])
            parts.append(
                pind.identify(model, X[groups == group]).assign(new=y[groups == group] == held)
            )
        found = pd.concat(parts).dropna(subset="novelty")
        refused = (found["material"] == "unknown").groupby(found["new"]).mean()
        rows[f"{held} left out"] = {
            "AUROC of novelty": roc_auc_score(found["new"], found["novelty"]),
            "AUROC of top probability": roc_auc_score(found["new"], -found["probability"]),
            "Known refused": refused[False],
            "Unknown refused": refused[True],
        }
    table = pd.DataFrame(rows)
    return table.assign(mean=table.mean(axis=1)).T


def denoising() -> pd.DataFrame:
    def figures(X: Any) -> dict[str, str]:
        def snr(stage: Any, given: Any) -> Any:
            pairs = zip(X, stage.set_params(n_jobs=2).transform(given), strict=True)
            return np.array(
                [10 * np.log10(a.samples.var() / np.var(a.samples - b.samples)) for a, b in pairs]
            )

        stages = {
            "`CEEMDANDenoiser`": pind.CEEMDANDenoiser(),
            "with the paper's kurtosis rule": pind.CEEMDANDenoiser(screening="kurtosis"),
            "`WaveletDenoiser`": pind.WaveletDenoiser(),
        }
        changed = 100 * 10 ** (-snr(pind.CEEMDANDenoiser(), X) / 10)
        cells = {name: f"{snr(stage, noisy(X)).mean():.1f} dB" for name, stage in stages.items()}
        return cells | {
            "Clean energy changed: mean, worst": f"{changed.mean():.2f}%, {changed.max():.2f}%"
        }

    return pd.DataFrame({name: figures(real(name)[0][3::12]) for name in IMPACTS[:2]})


def arms() -> pd.DataFrame:
    table = compare_denoisers(*real("waste_drop"), n_jobs=2)[["mean", "low", "high"]]
    return table.set_axis(["Balanced accuracy", "95% from", "to"], axis=1)


def detection() -> pd.DataFrame:
    t = np.arange(1500)
    ring = np.exp(-t / 100) * np.sin(0.3 * np.pi * t)
    ring /= ring.max()
    columns = {}
    for name, q in {"White": None, "Q = 3": 3, "Q = 10": 10}.items():
        rng, detector = np.random.default_rng(1), pind.ParticleDetector(sample_rate=1e6)
        x, starts = (
            sensor_noise(10_020_000, q, 0.15, rng),
            10_000 * np.arange(1, 1001) + rng.integers(999, size=1000),
        )
        x[starts[:, None] + t] += 8 * 100 ** rng.random((1000, 1)) * ring
        errors = np.abs(find_pulses(x)[:, 0] - starts[:, None]).min(axis=1)
        false = passed = rejected = 0
        for _ in range(300):
            x = sensor_noise(3_000_000, q, 0.15, rng)
            false += len(find_pulses(x))
            passed += detector.predict([x])[0] == "pass"
            x[rng.integers(x.size - t.size) + t] += 8 * ring
            rejected += detector.predict([x])[0] == "reject"
        verdicts = [
            detector.predict(
                [
                    simulate_pind(
                        material,
                        0.1,
                        duration=3,
                        noise_q=q,
                        mechanism=level,
                        shaker_frequency=hz,
                        random_state=rng,
                    )[0]
                ]
            )[0]
            for material in ("copper", "rubber")
            for level in (0.02, 0.2, 2)
            for hz in (27, 40, 100)
        ]
        columns[name] = {
            "Pulses found, of 1,000 over 40 dB": int(np.sum(errors < 200)),
            "Median onset error": f"{np.median(errors):.0f} µs",
            "False pulses in 900 s": false,
            "Empty devices passed, of 300": passed,
            "Single 8-sigma bursts rejected, of 300": rejected,
            "Particles among mechanism noise passed, of 18": verdicts.count("pass"),
        }
    return pd.DataFrame(columns)


def selectors() -> pd.DataFrame:
    X, y, loads = real("cwru_bearing")
    sets = {
        "`waste_drop`": real("waste_drop"),
        "`cwru_bearing` by load": (X, y, loads),
        "by fault size": (X, y, arrays("cwru_bearing")["fault_size_mil"]),
    }
    choices = {
        name: pind.FilterSelector(name, 5)
        for name in ("relieff", "chi_square", "mrmr", "laplacian")
    }
    choices |= {
        "rank fusion": pind.MultiIndexFusionSelector(5),
        "D-S": pind.DSReliefFSelector(5),
        "all 22": "passthrough",
    }
    models = {
        f"`pump-fault`, {name}": pind.make_method("pump-fault", classify__estimator__select=step)
        for name, step in choices.items()
    }
    models["`fusion-forest`"] = pind.make_method("fusion-forest")
    models["`fusion-forest`, whole recordings"] = pind.make_method(
        "fusion-forest", endpoints="passthrough"
    )

    def score(model: Any, data: Any) -> Any:
        try:
            return evaluate(model, *data).mean
        except ValueError:
            return "refused"

    return pd.DataFrame(
        {name: {key: score(m, data) for key, m in models.items()} for name, data in sets.items()}
    )


def depths() -> pd.DataFrame:
    holes, (X, y, groups), results = (
        arrays("ut_flat_bottom_holes"),
        real("ut_flat_bottom_holes"),
        {},
    )
    for material, gate in {"acrylic": (7e-6, 26e-6), "aluminium": (29e-6, 42e-6)}.items():
        rows, model = (
            holes["material"] == material,
            pind.make_method("defect-depth", reference=holes["X_no_hole"], gate=gate),
        )
        results[f"Real holes in {material}, mm"] = evaluate(model, X[rows], y[rows], groups[rows])
    anode = real("ut_anode_thickness")
    results["Real anodes"] = evaluate(pind.make_method("defect-depth"), *anode)
    gated = pind.make_method("defect-depth", gate=(7.5e-6, 9.5e-6))
    results["Real anodes, gated on the transmitted pulse"] = evaluate(gated, *anode)
    samples = per_recording(lambda recording: recording.samples)
    results["Real anodes, PLS on the raw signal"] = evaluate(
        make_pipeline(samples, PLSRegression(5, scale=False)), *anode
    )
    data = make_depth_dataset(n_specimens=5, random_state=1)
    for sensors in ("eddy_current", "ultrasonic", ["eddy_current", "ultrasonic"]):
        given = data.recordings[sensors], data.depths_mm, data.specimens % 5
        model = pind.make_method(
            "defect-depth", sensors=sensors, reference=data.references[sensors]
        )
        results[f"Simulated, {sensors if isinstance(sensors, str) else 'both'}, mm"] = evaluate(
            model, *given
        )
        if isinstance(sensors, str):
            baseline = make_pipeline(
                clone(model[:-4]), clone(model[-3]), PCA(3), LinearRegression()
            )
            results[f"Simulated, {sensors}, PCA"] = evaluate(baseline, *given)
    return pd.DataFrame({name: result.report().iloc[0] for name, result in results.items()}).T


def loads() -> pd.DataFrame:
    X, y, repeats = real("tribometer_load")
    spectrum = per_recording(lambda recording: np.log(welch(recording.samples, nperseg=512)[1]))
    models = {
        "`mill-load`": pind.make_method("mill-load"),
        "with linear sub-models": pind.make_method(
            "mill-load", ensemble__estimator__regress=LinearRegression()
        ),
        "PLS on the whole log spectrum": make_pipeline(spectrum, PLSRegression(5, scale=False)),
    }
    splits = {"RMSE by repeat, N": repeats, "RMSE by rpm, N": arrays("tribometer_load")["rpm"]}
    table = pd.DataFrame(
        {
            name: {key: evaluate(m, X, y, g).mean for key, m in models.items()}
            for name, g in splits.items()
        }
    )
    used = [
        fit_with(m, X, y, groups=repeats)[-1].get_support().mean()
        for m in list(models.values())[:2]
    ]
    return table.assign(**{"Share of bins": [*used, 1.0]})


def wavelengths() -> pd.DataFrame:
    data, pls, rows = arrays("nir_gasoline"), PLSRegression(5, scale=False), {}
    X, y = data["X"], data["y"]
    for name, model in {
        "PLS": pls,
        "`SphereSelector`, then PLS": make_pipeline(pind.SphereSelector(), pls),
    }.items():
        errors = [
            cross_val_predict(model, X, y, cv=KFold(5, shuffle=True, random_state=seed)) - y
            for seed in range(10)
        ]
        rows[name] = {
            "RMSE": np.sqrt(np.mean(np.square(errors))),
            "Wavelengths": str(final_step(model.fit(X, y)).n_features_in_),
        }
    return pd.DataFrame(rows).T


TABLES = {
    table.__name__: table
    for table in (
        materials,
        ablation,
        unknowns,
        denoising,
        arms,
        detection,
        selectors,
        depths,
        loads,
        wavelengths,
    )
}
