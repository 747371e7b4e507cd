"""Finds the overrides whose selectors all match an element of the schema."""

import os
from collections.abc import Sequence
from functools import cached_property

from apigold.base.full_names import scope_chain
from apigold.engine.overrides import matching
from apigold.engine.overrides.elements import OldElements, SchemaElement
from apigold.project import globs
from apigold.project.overrides import Override
from apigold.schema.index import Schema
from apigold.store import names
from apigold.store.snapshot import Snapshot


class Selector:
    def __init__(self, overrides: Sequence[Override], old: Schema, snapshots: Sequence[Snapshot]) -> None:
        """`snapshots` are the old and the new side, which supply the paths of source files for `files` globs."""
        self._overrides, self._old, self._snapshots = overrides, old, snapshots
        self._old_elements = OldElements(old)
        self._paths: dict[str, str | None] = {}

    def selecting(self, elements: Sequence[SchemaElement]) -> list[Override]:
        """Return the overrides that select every one of the elements, in the config's order."""
        return [entry for entry in self._overrides if all(self._selects(entry, element) for element in elements)]

    def declaring_use(self, use: str, old_name: str) -> str | None:
        """Return the label of the override whose `used-as` gives a type or field this use, if there is one."""
        entries = [entry for entry in self._overrides if use in entry.used_as]
        if not entries:
            return None
        element = self._old_elements.named(old_name)
        if use == "any":
            # Packing a message in an `Any` does not pack the messages declared inside it, so those are not selected.
            scopes = [scope for scope in scope_chain(old_name) if scope == old_name or not self._old.message(scope)]
            entries = [e for e in entries if e.symbols is None or any(globs.matches(s, e.symbols) for s in scopes)]
        return next((entry.label for entry in entries if self._selects(entry, element)), None)

    def _selects(self, entry: Override, element: SchemaElement) -> bool:
        if entry.symbols is not None and not _has_name(element, entry.symbols):
            return False
        if entry.files is not None and not self._is_among(element.file, entry.files, entry.folder):
            return False
        if entry.stability is not None and matching.stability_of(element.package) not in entry.stability:
            return False
        if entry.file_options is not None and element.changed_option not in entry.file_options:
            return False
        if entry.marked is None:
            return True
        return any(matching.has_mark(options, mark) for options in element.options for mark in entry.marked)

    def _is_among(self, file: str, files: Sequence[str], project: str) -> bool:
        if not file:
            return False
        if file not in self._paths:
            paths = (side.source_path(file) for side in self._snapshots)
            self._paths[file] = next(filter(None, paths), None) or self._former_path(file)
        return matching.matches_file(files, file, self._paths[file], project)

    def _former_path(self, file: str) -> str | None:
        """Infer a deleted file's path, which goldens do not record, from the source root of the files nearest to it."""
        folder = file
        while folder:
            folder = os.path.dirname(folder)
            if roots := self._roots_by_folder.get(folder):
                return os.path.join(min(roots), file) if len(roots) == 1 else None
        return None

    @cached_property
    def _roots_by_folder(self) -> dict[str, set[str]]:
        """Map each folder that occurs in import names to the source roots that have files in or below it."""
        found: dict[str, set[str]] = {}
        for side in self._snapshots:
            for name in (names.subject_of(path) for path in side.digests if path.startswith(names.FILES)):
                if path := side.source_path(name):
                    root, parts = path[: -len(name)], name.split("/")
                    for depth in range(len(parts)):
                        found.setdefault("/".join(parts[:depth]), set()).add(root)
        return found


def _has_name(element: SchemaElement, symbols: Sequence[str]) -> bool:
    if element.is_file and matching.matches_file_as_symbol(symbols, element.file):
        return True
    return any(matching.matches_symbol(symbols, name) for name in element.names)
