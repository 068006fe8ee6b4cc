import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline

from sklearn_pind import LazyRecording, PINDFeaturizer, Recording, WaveletDenoiser
from sklearn_pind.recording import as_batch, as_recordings

ROWS = np.arange(12, dtype=np.int16).reshape(3, 4)


@pytest.mark.parametrize(
    "X",
    [
        ROWS,
        ROWS.tolist(),
        list(ROWS),
        pd.DataFrame(ROWS),
        pd.Series(list(ROWS)),
        [pd.Series(row) for row in ROWS],
        pd.DataFrame({"sensor": as_batch(map(Recording, ROWS))}),
    ],
)
def test_the_gate_takes_every_container(X):
    recordings = as_recordings(X, 44100.5)
    assert_array_equal([each.samples for each in recordings], ROWS)
    assert {(each.samples.dtype.name, each.sample_rate) for each in recordings} == {
        ("float64", 44100.5)
    }


def test_the_input_is_never_written_to_nor_frozen():
    x = np.arange(4.0)
    (recording,) = as_recordings([x])
    assert x.flags.writeable
    with pytest.raises(ValueError, match="read-only"):
        recording.samples[0] = 1


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[1.0], []], "recording 1: there are no samples"),
        ([[1.0], [0, 0, np.nan]], "recording 1: sample 2 is NaN"),
        ([Recording([np.inf], name="relay 7")], "relay 7: sample 0 is inf"),
        ([np.ones(3), None], "recording 1: expected a signal"),
        ([np.ones((2, 2))], "recording 0: samples must be one channel"),
        (Recording([1, 2]), "put a single one in a list"),
        ([], "no recordings"),
    ],
)
def test_bad_input_names_the_recording(X, message):
    with pytest.raises(ValueError, match=message):
        WaveletDenoiser().fit_transform(X)


@pytest.mark.parametrize("pulses", [[[2, 1]], [[0, 9]], [1, 2]])
def test_bad_pulses_are_refused(pulses):
    with pytest.raises(ValueError, match="pulse"):
        Recording([1, 2, 3], pulses=pulses)


def test_only_a_table_is_held_to_its_width():
    assert PINDFeaturizer().fit(list(ROWS)).transform(np.ones((1, 9))).shape == (1, 7)
    with pytest.raises(ValueError, match="expecting 4 features"):
        PINDFeaturizer().fit(ROWS).transform(np.ones((1, 9)))


def test_sensors_stay_aligned_in_a_column_transformer():
    frame = pd.DataFrame({"a": list(ROWS), "b": list(-ROWS)}, index=[9, 2, 5])
    branch = make_pipeline(WaveletDenoiser(), PINDFeaturizer(["mean"]))
    both = ColumnTransformer([("a", branch, "a"), ("b", branch, ["b"])]).set_output(
        transform="pandas"
    )
    expected = pd.DataFrame({"a__mean": ROWS.mean(1), "b__mean": -ROWS.mean(1)}, index=frame.index)
    pd.testing.assert_frame_equal(
        pickle.loads(pickle.dumps(both.fit(frame))).transform(frame), expected
    )


def test_lazy_recordings_are_read_once_and_let_go():
    events = []

    class Samples(Recording):
        def __del__(self):
            events.append("freed")

    def read():
        events.append("read")
        return Samples(np.arange(100.0))

    batch = [LazyRecording(read, f"file {index}") for index in range(5)]
    make_pipeline(WaveletDenoiser(), PINDFeaturizer()).fit_transform(batch)
    assert events.count("read") == 5
    assert events[events.index("read", 1) - 1] == "freed"
