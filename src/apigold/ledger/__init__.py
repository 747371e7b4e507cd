"""The ledger remembers what the goldens no longer show: retired numbers, and the breaks that were accepted.

This package holds the ledger as typed data, and reads no file. `store.ledger_files` reads and writes it.
"""
