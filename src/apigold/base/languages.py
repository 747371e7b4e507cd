"""Passes on the names of `apigold.languages`."""

from apigold.languages import OTHER, TITLES, Evidence, hinted_by, hinted_by_golden, in_order

__all__ = ["OTHER", "TITLES", "Evidence", "hinted_by", "hinted_by_golden", "in_order"]
