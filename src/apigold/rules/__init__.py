"""The rules. Each takes a pair of old and new elements and yields changes, without reading files or settings.

A rule's id, documentation, example, traits and checks stand together in one module.
"""
