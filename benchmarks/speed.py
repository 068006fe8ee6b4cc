"""The speed table: every stage, method, reader and command beside a peer."""

import contextlib
import re
import tempfile

import pandas as pd

from . import speed_files, speed_signals, speed_tables  # noqa: F401 (they register their cases)
from .timing import CASES, seconds


def table(pattern: str = "") -> pd.DataFrame:
    rows = []
    for case in CASES:
        if not re.search(pattern, f"{case.name} {case.peer}"):
            continue
        cells = []
        for size in case.sizes:
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                race = case.prepare(size)
                if not cells and not race.once:  # Compile, and fill the disk cache.
                    race.ours(), race.peer()
                ours, peer = seconds(race.ours), seconds(race.peer) * race.scale
            ratio = peer / ours
            cells.append(
                f"**{ratio:,.{int(ratio < 20)}f}** ({ours * 1e3:,.{int(ours < 0.01)}f} ms)"
            )
        sizes = " / ".join(f"{size:,}" for size in case.sizes) + f" {case.unit}"
        blanks = [""] * (3 - len(cells))
        rows.append(
            [case.name, case.peer + " †" * case.thin, sizes, *blanks[:1], *cells, *blanks[1:]]
        )
        print(*rows[-1], sep=" | ", flush=True)
    return pd.DataFrame(rows, columns=["Ours", "Peer", "Sizes", "Small", "Usual", "Large"])
