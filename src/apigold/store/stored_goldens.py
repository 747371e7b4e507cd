"""Reads the goldens in a folder, on disk or in a git commit."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from apigold.base.collecting import by_key
from apigold.base.errors import ApigoldError
from apigold.base.full_names import parent_of, scope_chain, simple_name
from apigold.base.text_tree import children, scalar
from apigold.files import text
from apigold.files.memory import MemoryFolder
from apigold.files.tree import Folder
from apigold.languages import suggested_by_golden
from apigold.store import fast_reader, golden_format, names
from apigold.store.snapshot import Location, Outline, Snapshot, Subject


class StoredGoldens(Snapshot):
    """The goldens in one folder.

    `digests` may include the files of other tools. To save reading every file, `is_foreign` is asked only when it
    matters.
    """

    is_stored = True

    def __init__(self, folder: Folder, digests: dict[str, str] | None = None) -> None:
        self.folder = folder
        self.has_format_file = _check_format(folder)
        self.digests = listed = folder.listing(names.SUFFIX, "nothing") if digests is None else digests
        self.ledger_digests: dict[str, str] = {}
        self._declaring_files: dict[str, dict[str, str]] = {}
        for path in [path for path in listed if "/" in path and not path.startswith((names.FILES, names.IMPORTS))]:
            digest = listed.pop(path)
            if path.startswith(names.LEDGER):
                self.ledger_digests[path] = digest
        # This maps a golden's path to its file, if that still has a name that Windows reserves. An update renames it.
        self.old_names: dict[str, str] = {}
        for path, old in names.old_names_among(listed).items():
            if not golden_format.is_foreign(old, folder.read(old), expected=False):
                self.old_names[path], listed[path] = old, listed.pop(old)

    def in_memory(self) -> Snapshot:
        digests = {**self.digests, **self.ledger_digests}
        if mark := self.folder.digest(names.OPTIONS_MARK):
            digests[names.OPTIONS_MARK] = mark
        contents = {digest: self.read(path) for path, digest in digests.items()}
        return StoredGoldens(MemoryFolder(self.folder.path, digests, contents.__getitem__))

    def paths_in(self, subfolder: str) -> list[str]:
        """Return the paths in `names.FILES` or `names.IMPORTS`, without going through those of all messages again."""
        return [path for path in self._paths_in_subfolders if path.startswith(subfolder)]

    def name_of(self, path: str) -> str:
        """Return the name in the folder of the file that holds the golden with this path."""
        return self.old_names.get(path, path)

    def read(self, path: str) -> bytes:
        return self.folder.read(self.name_of(path))

    def label(self, path: str) -> str:
        return self.folder.label(self.name_of(path))

    def is_foreign(self, path: str, expected: bool = False) -> bool:
        return golden_format.is_foreign(path, self.read(path), expected)

    def is_shape_only(self, path: str) -> bool:
        return not self.has_options_mark and not re.search(rb"(?m)^ *\[", self.read(path))

    @cached_property
    def has_options_mark(self) -> bool:
        return self.folder.digest(names.OPTIONS_MARK) is not None

    @cached_property
    def is_empty(self) -> bool:
        """Whether the folder has none of apigold's goldens."""
        return all(map(self.is_foreign, self.digests))

    @cached_property
    def has_file_goldens(self) -> bool:
        return any(self._file_goldens())

    def file_declaring(self, full_name: str) -> str | None:
        package = parent_of(full_name)
        if package not in self._declaring_files:
            paths = self._files_by_package.get(package, ())
            declared = ((symbol, path) for path in paths for symbol in golden_format.declared_in(self.body(path)))
            self._declaring_files[package] = {symbol: names.subject_of(path) for symbol, path in declared}
        return self._declaring_files[package].get(full_name)

    def files_in(self, package: str) -> Iterable[str]:
        return map(names.subject_of, self._files_by_package.get(package, ()))

    def outlines(self) -> Iterable[Outline]:
        for path in self._file_goldens():
            body = self.body(path)
            declared = [simple_name(name) for name in golden_format.declared_in(body)]
            values = [scalar(v, "name") for enum in children(body, "enum_type") for v in children(enum, "value")]
            yield Outline(names.subject_of(path), scalar(body, "package"), declared + values)

    def languages_with_options(self) -> set[str]:
        return {language for path in self._file_goldens() for language in suggested_by_golden(self.body(path))}

    def possible_users(self, full_name: str) -> Mapping[str, Collection[str]]:
        return {"all": self.digests}

    def locate(self, subjects: Collection[Subject]) -> dict[Subject, Location]:
        located, lines = {}, {}
        for subject in subjects:
            candidates = [*map(names.message_path, scope_chain(subject.symbol)), names.file_path(subject.file)]
            if path := next((path for path in candidates if path in self.digests), None):
                if path not in lines:
                    lines[path] = self._lines_of_names(path)
                located[subject] = lines[path].get(simple_name(subject.symbol)) or lines[path][""]
        return located

    def _lines_of_names(self, path: str) -> dict[str, Location]:
        """Map each simple name in a golden to the line where it first appears.

        The key "" is the golden's first line.
        """
        lines, disk_path = text.decode(self.read(path)).split("\n"), self.folder.disk_path(self.name_of(path))
        outline = {"": Location(disk_path, 1, 1, lines[0])}
        for number, line in enumerate(lines, 1):
            if found := re.search(r'\b(?:name|message): "(\w+)"', line):
                outline.setdefault(found[1], Location(disk_path, number, found.start() + 1, line))
        return outline

    @cached_property
    def _paths_in_subfolders(self) -> list[str]:
        return [path for path in self.digests if "/" in path]

    @cached_property
    def _files_by_package(self) -> dict[str, list[str]]:
        """Group the file goldens by package without parsing them, so that a lookup parses only one package."""
        stated = {path: fast_reader.strings_of("package", self.read(path)) for path in self._file_goldens()}
        return by_key((found[0] if found else "", path) for path, found in stated.items())

    def _file_goldens(self) -> Iterable[str]:
        return (path for path in self.digests if path.startswith(names.FILES) and not self.is_foreign(path))


def _check_format(folder: Folder) -> bool:
    """Return whether the folder has a FORMAT file. A damaged one, or one of a newer format, is an error."""
    if folder.digest(names.FORMAT_FILE) is None:
        return False
    content, label = text.decode(folder.read(names.FORMAT_FILE)), folder.label(names.FORMAT_FILE)
    if not re.fullmatch(r"[1-9][0-9]{0,8}", content.strip()):
        raise text.unreadable(label, content, 1, f"expected a format number, found {content.strip()[:40]!r}")
    if int(content) > names.FORMAT_VERSION:
        raise ApigoldError(
            f"{label}: these goldens are in format {int(content)}, but this apigold reads up to format "
            f"{names.FORMAT_VERSION}; upgrade apigold"
        )
    return True
