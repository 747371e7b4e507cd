"""Applies the repairs that the rules state to .proto text, and checks the result in memory. Nothing is written here."""
