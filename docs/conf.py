"""Sphinx configuration."""

from typing import Any

from sklearn_pind.features import formulas
from sklearn_pind.features.sets import IN_NO_SET, SETS

project = "sklearn-pind"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]
templates_path = ["_templates"]
exclude_patterns = ["_build", "_templates", "tables"]
html_theme = "furo"
myst_heading_anchors = 3
autodoc_typehints = "none"
numpydoc_show_class_members = False


def _insert_formulas(app: Any, name: str, source: list[str]) -> None:
    """Build the table of features from their docstrings, so that each formula is written once."""
    rows = ["| Feature | Definition | Sets |", "| --- | --- | --- |"]
    for feature in sorted({*IN_NO_SET, *(each for names in SETS.values() for each in names)}):
        definition = getattr(formulas, feature).__doc__.removeprefix("Return ").replace("``", "`")
        sets = ", ".join(key for key, names in SETS.items() if feature in names)
        rows.append(f"| `{feature}` | {definition} | {sets} |")
    source[0] = source[0].replace("<!-- formulas -->", "\n".join(rows))


def setup(app: Any) -> None:
    """Register that hook."""
    app.connect("source-read", _insert_formulas)
