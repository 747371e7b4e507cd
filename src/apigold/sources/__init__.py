"""Anything to descriptors, and those to a snapshot of goldens. `load` is the way in."""
