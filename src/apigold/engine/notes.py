"""Writes the notes that a report shows below its findings."""

from collections.abc import Collection, Sequence

from apigold.base.errors import ApigoldError
from apigold.base.full_names import scope_chain
from apigold.engine.golden_diff import GoldenDiff
from apigold.files.git.repository import ignored_names
from apigold.files.tree import shown
from apigold.store import names
from apigold.store.snapshot import types_named_in


def note(words: str, listed: Collection[str], most: int) -> tuple[str, ...]:
    """Return one note that lists at most `most` items after `words`, or no note if there are no items."""
    return (f"{words}: {first_few(sorted(listed), most)}",) if listed else ()


def first_few(items: Sequence[str], most: int) -> str:
    """Return words such as "a, b, and 3 more"."""
    return ", ".join(items[:most]) + (f", and {len(items) - most} more" if len(items) > most else "")


def unguarded_types(diff: GoldenDiff, folder: str, may_be_empty: bool) -> tuple[str, ...]:
    """For `existing-only`, return a note on the types that guarded messages use but that have no golden."""
    own = diff.old
    matched = [path for path in own.digests if path in diff.new.digests]
    if not matched and not may_be_empty:
        hint = "; if they are named after another package, pass --alias GOLDEN_PREFIX=PACKAGE" if own.digests else ""
        raise ApigoldError(f"{shown(folder)}: --existing-only, but no golden there matches the schema{hint}")
    used = {name for path in matched for name in types_named_in(own.snapshot.read(own.stored_paths(path)[0]))}

    def is_guarded(name: str) -> bool:
        has_golden = any(names.message_path(scope) in own.digests for scope in scope_chain(name))
        return has_golden or names.import_path(name) in own.digests or bool(own.snapshot.file_declaring(name))

    left = [name for name in used if not name.startswith("google.protobuf.") and not is_guarded(name)]
    return note("used by guarded messages, but with no golden", left, most=60)


def ignored_goldens(folder: str) -> tuple[str, ...]:
    """Return a note if a `.gitignore` rule keeps any goldens from being committed."""
    own = (names.FILES, names.IMPORTS, names.LEDGER, names.PINS)
    ignored = [
        name or "all"
        for name in ignored_names(folder)
        if not name or name.endswith((names.SUFFIX, names.PIN_SUFFIX)) or f"{name}/".startswith(own)
    ]
    return note(f"git ignores goldens in {shown(folder)}, so they cannot be committed", ignored, most=3)
