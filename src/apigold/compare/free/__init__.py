"""Picks the free numbers and names that advice suggests and that `--fix` assigns."""
