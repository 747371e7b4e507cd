"""What may have changed, gathered from the goldens that differ. Nothing else is built."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from apigold.full_names import simple_name
from apigold.schema.index import Schema, types_of
from apigold.schema.model import File, Message, Type
from apigold.store import names
from apigold.store.textproto import scalars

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


def gather(schema: Schema, paths: Collection[str]) -> Gathered:
    gathered = Gathered({}, {})
    for path in paths:
        subject = names.subject_of(path)
        if names.is_message_path(path):
            gathered.add(schema.copies(subject))
        elif path.startswith(names.IMPORTS):
            gathered.add([schema.type(subject)])
        elif schema.has_files and schema.other.has_files and (file := schema.file(subject)):
            gathered.files[subject] = file
    for file in gathered.files.values():
        gathered.add(_affected_by(file, schema))
    return gathered


def _affected_by(file: File, schema: Schema) -> Iterable[Type]:
    messages = set(scalars(file.node, "message"))
    for name in types_of(file):
        counterpart = schema.other.file_declaring(name)
        if counterpart and simple_name(name) in messages and _bequest(counterpart) == _bequest(file):
            continue
        if declared := schema.type(name):
            yield from schema.with_nested(declared)
        elif not counterpart and not schema.other.type(name):
            # Its own golden is missing, but the file's shows that it was there.
            yield Message(name, file, False, file.features, {})


def _bequest(file: File) -> object:
    return file.features, [file.options.get(option) for option in INHERITED_OPTIONS]
