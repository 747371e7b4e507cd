"""Reads and writes the goldens folder: the names and the text of goldens, ledger files and pins."""
