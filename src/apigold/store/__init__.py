"""Goldens and the ledger: their names, their text, and reading and writing them safely."""
