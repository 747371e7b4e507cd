"""The ledger as typed data: numbers that left the schema, and the steps that elements took.

Nothing here reads a file.
"""
