"""A set of goldens, whether stored in a folder or dumped from a schema a moment ago."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from apigold.base.errors import ApigoldError, UnreadableGoldenError
from apigold.base.full_names import simple_name
from apigold.base.text_tree import Node, children, scalar
from apigold.store import golden_format, names
from apigold.store.pins import Pin


class Subject(NamedTuple):
    """Something to point at: a full name (or `option NAME`), and the import name of its file."""

    file: str
    symbol: str


class Location(NamedTuple):
    """Lines and columns count from 1. `end` is just past the declaration, where that is known."""

    path: str
    line: int
    column: int
    source_line: str
    end: tuple[int, int] | None = None


class Outline(NamedTuple):
    """A guarded file's import name, its package, and the simple names that it declares there."""

    file: str
    package: str
    names: Collection[str]


class Snapshot(ABC):
    digests: Mapping[str, str]
    # Whether it was made from chosen files or messages, so that what it lacks was not removed.
    partial = False
    # The import name prefixes of the folders that were chosen: a file that such a folder lacks was removed.
    subfolders: tuple[str, ...] = ()
    # Tells the import names that only this run leaves out, where flags or source arguments narrow a whole schema.
    is_skipped: Callable[[str], bool] | None = None
    # The goldens of files that use a number or name that they reserve, which protoc would refuse.
    reservation_conflicts: Collection[str] = ()
    # Whether these are files that someone keeps, and so may be in any spelling, damaged, or not apigold's.
    is_stored = False
    ledger_digests: Mapping[str, str] = {}
    has_inferred_roots = False

    @abstractmethod
    def read(self, path: str) -> bytes: ...

    @abstractmethod
    def label(self, path: str) -> str: ...

    @abstractmethod
    def file_declaring(self, full_name: str) -> str | None:
        """The import name of the guarded file that has this top-level symbol."""

    @abstractmethod
    def files_in(self, package: str) -> Iterable[str]:
        """The import names of the package's guarded files."""

    @abstractmethod
    def possible_users(self, full_name: str) -> Mapping[str, Collection[str]]:
        """At least those goldens that name the type in a field, an RPC or an `extend`, in groups with lasting names."""

    @abstractmethod
    def locate(self, subjects: Collection[Subject]) -> dict[Subject, Location]:
        """Where each subject, or failing that its nearest parent, is written."""

    def outlines(self) -> Iterable[Outline]:
        for path in self.digests:
            if path.startswith(names.FILES) and not self.is_foreign(path):
                body = self.body(path)
                declared = [simple_name(name) for name in golden_format.declared_in(body)]
                values = [scalar(v, "name") for enum in children(body, "enum_type") for v in children(enum, "value")]
                yield Outline(names.subject_of(path), scalar(body, "package"), declared + values)

    def preload(self, paths: Iterable[str]) -> None:  # noqa: B027
        """A hint that these are about to be read."""

    def lags(self, goldens: "Snapshot") -> bool:
        """Whether this schema may have something that its goldens lack."""
        return not self.digests.items() <= goldens.digests.items()

    @property
    def failures(self) -> list[str]:
        """The errors of the files that had to be left out."""
        return []

    def source_path(self, import_name: str) -> str | None:
        """Where the .proto file lies, if the schema was compiled from such files."""
        return None

    def former_paths(self) -> dict[str, str]:
        """For an earlier version of a schema with several roots: where the files lay that have left theirs."""
        return {}

    def pins(self) -> Mapping[str, Pin] | None:
        """By import name, the files that are to be kept beside the goldens. None for a source that has no say."""
        return None

    def dependency_notes(self) -> tuple[str, ...]:
        """Say which imports rest on a version of a dependency that could not be confirmed."""
        return ()

    def has_file(self, import_name: str) -> bool:
        return names.file_path(import_name) in self.digests

    def is_foreign(self, path: str, expected: bool = False) -> bool:
        """Whether the file is another tool's. `expected` says that the schema needs a golden of this name."""
        return False

    def narrow(self, is_skipped: Callable[[str], bool]) -> None:
        if not self.partial:
            self.partial, self.subfolders = True, ("",)
        self.is_skipped = is_skipped

    def covers(self, import_name: str) -> bool:
        """Whether a partial snapshot would have this file, if the file existed and were guarded."""
        return import_name.startswith(self.subfolders) and not (self.is_skipped and self.is_skipped(import_name))

    def unguarded(self, full_names: Collection[str]) -> dict[str, set[str]]:
        """Return the files that are excluded or only imported, each with those of the names that it declares."""
        return {}

    def body(self, path: str) -> Node:
        if path not in self._bodies:
            data = self.read(path)
            try:
                self._bodies[path] = golden_format.read_golden(path, data, self.label(path))
            except ApigoldError as error:
                raise UnreadableGoldenError(str(error), self) from error
        return self._bodies[path]

    @cached_property
    def has_file_goldens(self) -> bool:
        return any(path.startswith(names.FILES) for path in self.digests)

    @cached_property
    def _bodies(self) -> dict[str, Node]:
        return {}


def types_named_in(golden: bytes) -> list[str]:
    """The types that it uses or extends."""
    found = golden_format.strings_of("type_name|extendee|input_type|output_type", golden)
    return [name.removeprefix(".") for name in found]
