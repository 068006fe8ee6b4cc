import pytest
import soundfile

from sklearn_pind.cli import main
from sklearn_pind.datasets import make_pind_dataset


@pytest.fixture(scope="session")
def particles():
    """Return 32 short simulated recordings of four materials at four masses."""
    return make_pind_dataset(n_specimens=2, n_runs=1, duration=0.03, shaker_frequency=100)


@pytest.fixture
def folder(particles, tmp_path):
    """Save those recordings as WAV files, in folders by class and by mass."""
    rows = zip(particles.recordings, particles.labels, particles.groups, strict=True)
    for index, (recording, label, group) in enumerate(rows):
        path = tmp_path / "data" / label / f"mass{group}" / f"run{index}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, recording.samples, 1_000_000, "FLOAT")
    return tmp_path / "data"


@pytest.fixture
def pind(capsys):
    """Return a function that runs the command, and gives its status and all that it printed."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, "".join(capsys.readouterr())

    return run
