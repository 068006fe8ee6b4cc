import numpy as np
import pytest
from pind_teager.teager import TeagerEndpointTransformer

import sklearn_pind as pind
from sklearn_pind.datasets import make_pind_dataset, simulate_pind
from sklearn_pind.testing import check_stage


def test_the_stage_passes_the_checks():
    check_stage(pind.make_stage("TeagerEndpointTransformer"))


def test_each_impact_starts_a_pulse():
    recording, times = simulate_pind("copper", 0.4)
    (found,) = TeagerEndpointTransformer().fit_transform([recording])
    misses = np.abs(found.source_pulses[:, 0] / 1e6 - times[:, None]).min(axis=1)
    assert misses.max() < 1e-4


def test_the_feature_of_a_tone():
    tone = 3 * np.sin(0.4 * np.arange(10_000))
    (row,) = pind.PINDFeaturizer(["teager_energy"]).fit_transform([tone])
    assert row[0] == pytest.approx((3 * np.sin(0.4)) ** 2, rel=1e-3)


def test_a_saved_model_needs_trust():
    data = make_pind_dataset(n_specimens=1, n_runs=1, duration=0.05)
    model = pind.make_method("teager-forest").fit(data.recordings, data.labels)
    pind.save_model(model, "model.skops")
    name = "pind_teager.teager.TeagerEndpointTransformer"
    with pytest.raises(ValueError, match=name):
        pind.load_model("model.skops")
    loaded = pind.load_model("model.skops", trusted=[name])
    assert loaded.score(data.recordings, data.labels) > 0.9
    assert pind.make_grid("teager-forest") == {"endpoints__high": [6, 10, 20]}
