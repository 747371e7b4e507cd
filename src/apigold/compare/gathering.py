"""What may have changed, gathered from the goldens that differ. Nothing else is built."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from apigold.base.full_names import simple_name
from apigold.base.text_tree import scalars
from apigold.schema.index import Schema, extensions_of, types_of
from apigold.schema.model import Field, File, Message, Type
from apigold.store import names

# File options that reach into the file's declarations.
INHERITED_OPTIONS = ("features", "java_multiple_files", "java_string_check_utf8")


class Gathered(NamedTuple):
    """One version. A type has several copies where the goldens that hold it disagree."""

    files: dict[str, File]
    types: dict[str, list[Type]]

    def add(self, found: Iterable[Type | None]) -> None:
        for declared in filter(None, found):
            copies = self.types.setdefault(declared.full_name, [])
            if all(copy.node != declared.node for copy in copies):
                copies.append(declared)

    def extensions(self) -> Iterator[Field]:
        for file in self.files.values():
            yield from extensions_of(file)
        for declared, *_ in self.types.values():
            if isinstance(declared, Message):
                yield from declared.extensions


def gather(schema: Schema, other: Schema, paths: Collection[str]) -> Gathered:
    gathered = Gathered({}, {})
    for path in paths:
        subject = names.subject_of(path)
        if names.is_message_path(path):
            gathered.add(schema.types_in_differing_goldens(subject))
        elif path.startswith(names.IMPORTS):
            gathered.add([schema.type(subject)])
        elif schema.has_files and other.has_files and (file := schema.file(subject)):
            gathered.files[subject] = file
    for file in gathered.files.values():
        gathered.add(_affected_by(file, schema, other))
    return gathered


def _affected_by(file: File, schema: Schema, other: Schema) -> Iterable[Type]:
    """The types that may have changed with their file, although their own goldens have not."""
    messages = set(scalars(file.node, "message"))
    for name in types_of(file):
        counterpart = other.file_declaring(name)
        if counterpart and simple_name(name) in messages and _handed_down(counterpart) == _handed_down(file):
            continue
        if declared := schema.type(name):
            yield from schema.with_nested(declared)
        elif not counterpart and not other.type(name):
            # Its own golden is missing, but the file's shows that it was there.
            yield Message(name, file, False, file.features, {})


def _handed_down(file: File) -> object:
    """What a file's declarations inherit from it."""
    return file.features, [file.options.get(option) for option in INHERITED_OPTIONS]
