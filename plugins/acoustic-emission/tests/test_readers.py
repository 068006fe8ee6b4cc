from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pind_acoustic_emission.readers import _waveform

from sklearn_pind.io import read_recording, read_recordings


@pytest.mark.parametrize("name", ["sample.tradb", "sample_plain.tradb"])
def test_vallen_hits(shared, real_data, name):
    expected, channels, _ = real_data("vallen_steel_plate")
    hits = read_recordings(shared / "files" / name)
    for hit, wanted in zip(hits, expected, strict=True):
        assert_allclose(hit.samples, wanted.samples)
        assert hit.sample_rate == 5e6
    second = read_recording(shared / "files" / name, channel=f"channel {channels[1]}")
    assert_allclose(second.samples, expected[1].samples)


def test_mistras_hits(shared):
    hits = read_recordings(shared / "files" / "210527-CH1-15.DTA")
    assert [(hit.samples.size, hit.sample_rate) for hit in hits] == [(3072, 1e7)] * 8


def test_a_waveform_keeps_its_trailing_zeros():
    samples = np.r_[np.ones(1000), np.zeros(24)]
    assert_allclose(_waveform(np.array([samples.tobytes()])[0], 1e6).samples, samples)


@pytest.mark.parametrize("name", ["sample.tradb", "210527-CH1-15.DTA"])
def test_a_file_cut_short_is_refused(shared, name):
    Path(name).write_bytes((shared / "files" / name).read_bytes()[:100_001])
    with pytest.raises(ValueError, match=name):
        read_recordings(name)
