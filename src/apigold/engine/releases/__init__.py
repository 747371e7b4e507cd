"""Finds out whether a release has the thing that a change breaks. `lookup.py` is the entry point."""
