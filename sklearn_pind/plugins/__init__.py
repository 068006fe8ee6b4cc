"""Stages, features, methods and readers by name, from every installed plugin."""

from .hookspecs import hookimpl
from .registry import Entry, PluginWarning, entries, load
from .shortcuts import list_methods, list_stages, make_grid, make_method, make_stage

__all__ = [
    "Entry",
    "PluginWarning",
    "entries",
    "hookimpl",
    "list_methods",
    "list_stages",
    "load",
    "make_grid",
    "make_method",
    "make_stage",
]
