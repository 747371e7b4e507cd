"""Checks the language models against the real code generators. `make test-languages` runs it."""
