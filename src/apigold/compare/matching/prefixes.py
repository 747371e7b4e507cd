"""Matches names that differ only in a prefix that they all gained, lost or changed, such as `RED` and `COLOR_RED`."""

from collections.abc import Sequence

_FEWEST_MATCHES = 2  # One name that ends like another is more likely a coincidence.


def with_other_prefix(gone: Sequence[str], fresh: Sequence[str]) -> dict[str, str]:
    """Map old names to new ones, by the one replacement of a shared prefix that matches the most names."""
    targets, best = set(fresh), dict[str, str]()
    for was in _shared_prefixes(gone):
        for now in _shared_prefixes(fresh):
            matches = {name: new for name in gone if (new := now + name.removeprefix(was)) in targets}
            best = max(best, matches, key=len)
    return best if len(best) >= _FEWEST_MATCHES else {}


def _shared_prefixes(names: Sequence[str]) -> list[str]:
    """Return the empty prefix, and each prefix of whole words that all the names begin with."""
    first = names[0] if names else ""
    prefixes = (first[: place + 1] for place, letter in enumerate(first) if letter == "_")
    return ["", *(prefix for prefix in prefixes if all(name.startswith(prefix) for name in names))]
