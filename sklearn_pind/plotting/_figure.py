"""What every picture starts from."""

from typing import Any

from matplotlib import pyplot
from matplotlib.figure import Figure


def new_figure(
    rows: int, columns: int, size: tuple[float, float], **options: Any
) -> tuple[Figure, Any]:
    """Return a figure and its 2-D array of axes."""
    return pyplot.subplots(
        rows, columns, figsize=size, layout="constrained", squeeze=False, **options
    )


def plain(text: object) -> str:
    """Return a user's text in a form that matplotlib will not read as a formula."""
    return str(text).replace("$", r"\$")
