"""Speed of the readers, and of the command from start to finish."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import soundfile
from nptdms import ChannelObject, TdmsFile, TdmsWriter
from pymatreader import read_mat
from scipy.io import savemat

from sklearn_pind.io import read_recording

from .speed_signals import labelled, runs
from .timing import Race, case


def write_tdms(path: str, x: Any) -> None:
    with TdmsWriter(path) as writer:
        writer.write_segment([ChannelObject("run", "x", x, {"wf_increment": 1e-6})])


def write_csv(path: str, x: Any) -> None:
    pd.DataFrame({"Time (s)": np.arange(x.size) / 1e6, "CH1": x}).to_csv(
        path, index=False, float_format="%.6f"
    )


FORMATS = {
    "wav": ("soundfile", partial(soundfile.write, samplerate=10**6), soundfile.read),
    "npy": ("NumPy", np.save, np.load),
    "mat": ("pymatreader", lambda path, x: savemat(path, {"x": x}), read_mat),
    "tdms": ("npTDMS", write_tdms, lambda path: TdmsFile.read(path)["run"]["x"][:]),
    "dat": (
        "NumPy",
        lambda path, x: x.astype("f4").tofile(path),
        lambda p: np.fromfile(p, "f4").astype(float),
    ),
    "csv": ("pandas", write_csv, pd.read_csv),
}
for suffix, (library, _, _) in FORMATS.items():

    @case(
        f"`read_recording`, {suffix}", library, "samples", 30_000, 1_000_000, 10_000_000, thin=True
    )
    def _(size: int, suffix: str = suffix) -> Race:
        (_, write, read), path = FORMATS[suffix], f"run.{suffix}"
        write(path, runs(size)[0].samples)
        return Race(lambda: read_recording(path, sample_rate=1e6, dtype="f4"), lambda: read(path))


def python(*arguments: str) -> Callable[[], Any]:
    def run() -> None:
        done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
        if done.returncode not in (0, 1) or "Traceback" in done.stderr:
            raise RuntimeError(done.stderr)

    return run


def pind(line: str) -> Callable[[], Any]:
    return python("-m", "sklearn_pind", *line.split())


def save_folder(count: int) -> None:
    for index, (recording, label, group) in enumerate(zip(*labelled(count), strict=True)):
        Path(f"data/{label}/{group}").mkdir(parents=True, exist_ok=True)
        soundfile.write(f"data/{label}/{group}/{index}.wav", recording.samples, 10**6, "FLOAT")


def minirocket_script(action: str) -> Callable[[], Any]:
    setup = """
import glob, joblib, numpy as np, soundfile
from aeon.classification.convolution_based import MiniRocketClassifier
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
files = glob.glob("data/*/*/*.wav")
X = np.array([soundfile.read(file, dtype="float32")[0] for file in files])
_, y, groups, _ = np.transpose([file.split("/") for file in files])
model = MiniRocketClassifier()
"""
    return python("-c", setup + action)


TRAIN = "joblib.dump(model.fit(X, y), 'model.pkl')"
SCORE = "cross_val_predict(model, X, y, groups=groups, cv=LeaveOneGroupOut())"


@case("`import sklearn_pind`", "`import sklearn.pipeline`", "process", 1)
def _(size: int) -> Race:
    return Race(python("-c", "import sklearn_pind"), python("-c", "import sklearn.pipeline"))


for line in ("--help", "plugins"):

    @case(f"`pind {line}`", "`import sklearn.pipeline`", "process", 1)
    def _(size: int, line: str = line) -> Race:
        return Race(pind(line), python("-c", "import sklearn.pipeline"))


@case("`pind train --no-score`", "a MiniRocket script", "files", 16, 160)
def _(size: int) -> Race:
    save_folder(size)
    return Race(pind("train data --no-score --n-jobs 1"), minirocket_script(TRAIN))


@case("`pind predict`", "a MiniRocket script", "files", 16, 160)
def _(size: int) -> Race:
    save_folder(size)
    (
        pind("train data --no-score")(),
        minirocket_script(TRAIN.replace("X, y", "X[:16], y[:16] + groups[:16]"))(),
    )
    return Race(
        pind("predict model.skops data"), minirocket_script("joblib.load('model.pkl').predict(X)")
    )


for line in ("evaluate", "compare --method material"):

    @case(f"`pind {line.split()[0]}`", "a MiniRocket script", "files", 32)
    def _(size: int, line: str = line) -> Race:
        save_folder(size)
        return Race(pind(f"{line} data --n-jobs 1"), minirocket_script(SCORE), once=True)


@case("`pind screen`", "a script of one SciPy STFT per file", "files of 12 s", 1, 10, 100)
def _(size: int) -> Race:
    Path("lot").mkdir()
    soundfile.write("run.wav", runs(12_000_000)[0].samples, 10**6)
    for index in range(size):
        Path(f"lot/{index}.wav").hardlink_to("run.wav")
    script = "import glob, scipy.signal, soundfile\nfor file in glob.glob('lot/*'):\n"
    return Race(
        pind("screen lot"), python("-c", script + "    scipy.signal.stft(soundfile.read(file)[0])")
    )


@case(
    "`pind inspect`",
    "a script that plots with matplotlib",
    "samples",
    30_000,
    1_000_000,
    12_000_000,
)
def _(size: int) -> Race:
    soundfile.write("run.wav", runs(size)[0].samples, 10**6)
    script = """
import soundfile, matplotlib.pyplot as plt
x, (figure, (wave, spectrum)) = soundfile.read("run.wav")[0], plt.subplots(2)
wave.plot(x), spectrum.psd(x, 512), figure.savefig("plain.png")
"""
    return Race(pind("inspect run.wav"), python("-c", script))
