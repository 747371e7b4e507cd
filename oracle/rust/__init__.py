"""Runs prost, and compiles callers of the code that it generates."""
