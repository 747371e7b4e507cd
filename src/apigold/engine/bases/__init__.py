"""Finds the versions of the schema in git that a branch is compared with."""
