"""Follows the imports between .proto files."""

from collections.abc import Iterable

from apigold.base.text_tree import scalars
from apigold.schema.index import Schema
from apigold.schema.model import File

# The keys under which a file's golden lists its public imports, and all imports that generated code depends on.
PUBLIC, COMPILED = ("import_public",), ("import", "import_public", "import_weak")


def imports_of(file: File, kinds: Iterable[str]) -> list[str]:
    return [name for kind in kinds for name in scalars(file.node, kind)]


def reaches(start: File, target: str, kinds: Iterable[str], schema: Schema) -> bool:
    """Return whether `start` imports `target`, directly or through guarded files, by the given kinds of import."""
    pending, seen = [start], {start.name}
    while pending:
        imported = [name for name in imports_of(pending.pop(), kinds) if name not in seen]
        if target in imported:
            return True
        seen.update(imported)
        pending += filter(None, map(schema.file, imported))
    return False
