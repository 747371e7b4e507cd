"""Which files get goldens: `include` and `exclude`, by import name."""

import re
from collections.abc import Collection, Sequence
from functools import cache

from apigold.config import Settings
from apigold.errors import NoSchemaError

WELL_KNOWN = "google/protobuf/"
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def select(found: Collection[str], settings: Settings, is_past: bool) -> list[str]:
    """A glob that matches nothing is mistyped, unless it is only newer than the files."""
    include, exclude = settings.include, settings.exclude
    for glob in () if is_past else include:
        if not any(is_selected(name, [glob], ()) for name in found):
            raise NoSchemaError(f"include {glob!r} matches no file; import names look like {min(found)}")
    if include or exclude:
        chosen = [name for name in found if is_selected(name, include, exclude)]
    else:
        chosen = [name for name in found if not name.startswith(WELL_KNOWN)]
    if not chosen:
        raise NoSchemaError(f"no schema found: every file, such as {min(found)}, is excluded")
    return sorted(chosen)


def is_selected(name: str, include: Sequence[str], exclude: Sequence[str]) -> bool:
    globs = (
        [glob for glob in include if glob.startswith(WELL_KNOWN[:-1])]
        if name.startswith(WELL_KNOWN)
        else include or ["**"]
    )
    return any(_compiled(glob).match(name) for glob in globs) and not any(_compiled(g).match(name) for g in exclude)


@cache
def _compiled(glob: str) -> re.Pattern[str]:
    """A glob that matches a folder matches all below it; one like `*_test.proto` matches at any depth."""
    glob = glob.replace("\\", "/").removeprefix("./")
    if "*" in glob and "/" not in glob:
        glob = "**/" + glob
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", glob.rstrip("/"))
    return re.compile("".join(_WILDCARDS.get(part) or re.escape(part) for part in parts) + r"(?:/|\Z)", re.DOTALL)
