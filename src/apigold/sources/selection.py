"""Which files get goldens: `include` and `exclude`, by import name."""

import re
from collections.abc import Collection, Sequence

from apigold.errors import NoSchemaError

WELL_KNOWN = "google/protobuf/"
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def select(found: Collection[str], include: Sequence[str], exclude: Sequence[str]) -> list[str]:
    chosen = [name for name in found if not name.startswith(WELL_KNOWN)]
    if include:
        wanted = set()
        for glob in include:
            pattern = _compiled(glob)
            matched = [name for name in (found if glob.startswith(WELL_KNOWN[:-1]) else chosen) if pattern.match(name)]
            if not matched:
                raise NoSchemaError(f"include {glob!r} matches no file; import names look like {min(found)}")
            wanted.update(matched)
        chosen = list(wanted)
    for pattern in map(_compiled, exclude):
        chosen = [name for name in chosen if not pattern.match(name)]
    if not chosen:
        raise NoSchemaError(f"no schema found: every file, such as {min(found)}, is excluded")
    return sorted(chosen)


def _compiled(glob: str) -> re.Pattern[str]:
    """A glob that matches a folder matches all below it; one like `*_test.proto` matches at any depth."""
    glob = glob.replace("\\", "/").removeprefix("./")
    if "*" in glob and "/" not in glob:
        glob = "**/" + glob
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", glob.rstrip("/"))
    return re.compile("".join(_WILDCARDS.get(part) or re.escape(part) for part in parts) + r"(?:/|\Z)", re.DOTALL)
