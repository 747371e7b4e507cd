"""Finds the damage in a batch of records, and names the schema element at fault. This package knows no findings."""
