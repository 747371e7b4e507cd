"""Lists the types that inherit a file's options, since their own goldens need not change when those options do."""

from collections.abc import Iterator

from apigold.compare.declarations import FilePair
from apigold.schema.index import types_of
from apigold.schema.model import Type


def types_in_both(pair: FilePair) -> Iterator[tuple[Type, Type]]:
    """Yield the old and the new version of each message and enum that the file declares, at any depth."""
    schemas = pair.schemas
    for outer in filter(None, map(schemas.new.type, types_of(pair.new))):
        for new in schemas.new.with_nested(outer):
            old = schemas.old.type(schemas.old_name(new.full_name))
            if old and type(old) is type(new) and not old.imported:
                yield old, new
