"""Selects the files that get goldens, by matching `include` and `exclude` against their import names."""

from collections.abc import Collection, Sequence

from apigold.base.errors import NoSchemaError
from apigold.project import globs

WELL_KNOWN = "google/protobuf/"


def select(found: Collection[str], include: Sequence[str], exclude: Sequence[str], is_past: bool) -> list[str]:
    """Return the import names to guard.

    An `include` glob that matches nothing is reported as a mistake, except in a past commit (`is_past`), which may be
    older than the files that the glob is for.
    """
    for glob in include:
        if not is_past and not any(is_selected(name, [glob], ()) for name in found):
            raise NoSchemaError(f"include {glob!r} matches no file; import names look like {min(found)}")
    if include or exclude:
        chosen = [name for name in found if is_selected(name, include, exclude)]
    else:
        chosen = [name for name in found if not name.startswith(WELL_KNOWN)]
    if not chosen:
        raise NoSchemaError(f"no schema found: every file, such as {min(found)}, is excluded")
    return sorted(chosen)


def is_selected(name: str, include: Sequence[str], exclude: Sequence[str]) -> bool:
    if name.startswith(WELL_KNOWN):  # The well-known types are guarded only if a glob names their folder.
        is_included = globs.matches(name, [glob for glob in include if glob.startswith("google/protobuf")])
    else:
        is_included = not include or globs.matches(name, include)
    return is_included and not globs.matches(name, exclude)
