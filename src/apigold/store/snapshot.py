"""The interface to one version of a schema as a set of goldens, whether read from a folder or dumped from sources."""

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
    """Names something to locate in the sources: the import name of a file, and a full name or `option NAME` in it."""

    file: str
    symbol: str


class Location(NamedTuple):
    """A position in a file, with lines and columns counted from 1. `end` is just past the declaration, if known."""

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
    """One version of a schema. `digests` maps the path of each of its goldens to a hash of the golden's content."""

    digests: Mapping[str, str]
    # True if only some files or messages were selected. Whatever is missing then does not count as removed.
    partial = False
    # The import name prefixes of the folders that were selected whole. A file missing from one does count as removed.
    subfolders: tuple[str, ...] = ()
    # Tells the import names that only this run leaves out, where flags or source arguments narrow a whole schema.
    is_skipped: Callable[[str], bool] | None = None
    # The goldens of files that use a number or name that they reserve, which protoc would refuse.
    reservation_conflicts: Collection[str] = ()
    # True if the goldens were read from a folder, where files may be reformatted, damaged, or another tool's.
    is_stored = False
    ledger_digests: Mapping[str, str] = {}
    has_inferred_roots = False

    @abstractmethod
    def read(self, path: str) -> bytes: ...

    @abstractmethod
    def label(self, path: str) -> str: ...

    @abstractmethod
    def file_declaring(self, full_name: str) -> str | None:
        """Return the import name of the guarded file that declares this top-level symbol."""

    @abstractmethod
    def files_in(self, package: str) -> Iterable[str]:
        """Return the import names of the package's guarded files."""

    @abstractmethod
    def possible_users(self, full_name: str) -> Mapping[str, Collection[str]]:
        """Return the paths of the goldens that may name the type in a field, an RPC or an `extend`.

        The result can include goldens that do not. The paths come in groups, and a group keeps its key from one call to
        the next.
        """

    @abstractmethod
    def locate(self, subjects: Collection[Subject]) -> dict[Subject, Location]:
        """Find where each subject is declared. A subject that is not found gets the place of its nearest parent."""

    def outlines(self) -> Iterable[Outline]:
        for path in self.digests:
            if path.startswith(names.FILES) and not self.is_foreign(path):
                body = self.body(path)
                declared = [simple_name(name) for name in golden_format.declared_in(body)]
                values = [scalar(v, "name") for enum in children(body, "enum_type") for v in children(enum, "value")]
                yield Outline(names.subject_of(path), scalar(body, "package"), declared + values)

    def preload(self, paths: Iterable[str]) -> None:  # noqa: B027
        """Announce that these goldens are about to be read, so that they can be loaded together."""

    def lags(self, goldens: "Snapshot") -> bool:
        """Return whether the stored `goldens` may be out of date, because this schema has a golden that they do not."""
        return not self.digests.items() <= goldens.digests.items()

    @property
    def failures(self) -> list[str]:
        """Return the errors of the files that could not be loaded and were left out."""
        return []

    def source_path(self, import_name: str) -> str | None:
        """Return the path of a .proto file, or None if the schema was not compiled from such files."""
        return None

    def former_paths(self) -> dict[str, str]:
        """Map import names to their old paths, for the files of an earlier version that have since left their root."""
        return {}

    def pins(self) -> Mapping[str, Pin] | None:
        """Return the imported files to keep beside the goldens, by import name, or None to keep the stored ones."""
        return None

    def dependency_notes(self) -> tuple[str, ...]:
        """Say which imports rest on a version of a dependency that could not be confirmed."""
        return ()

    def has_file(self, import_name: str) -> bool:
        return names.file_path(import_name) in self.digests

    def is_foreign(self, path: str, expected: bool = False) -> bool:
        """Return whether the file belongs to another tool.

        `expected` says that the schema needs this golden.
        """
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
        """Return the parsed golden at this path. Each golden is parsed only once."""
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
    """Return the full names of the types that a golden uses in a field or an RPC, or extends."""
    found = golden_format.strings_of("type_name|extendee|input_type|output_type", golden)
    return [name.removeprefix(".") for name in found]
