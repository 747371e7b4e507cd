"""Treats regular expressions as sets of strings, so that two of them can be compared."""
