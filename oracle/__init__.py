"""Holds the models of generated names against the real generators. `make test-languages` runs it."""
