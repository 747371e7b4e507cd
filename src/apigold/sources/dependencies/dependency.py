"""A set of .proto files that a build file names, and the places in which build files are looked for."""

import posixpath
import shlex
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from apigold.files import inputs
from apigold.files.tree import Folder, Tree, shown


class Dependency(NamedTuple):
    name: str
    version: str = ""
    roots: tuple[Folder, ...] = ()  # Empty if the files are not at hand.
    # Where a build may point protoc's `-I`. They are tried after every dependency's `roots`.
    likely_roots: tuple[Folder, ...] = ()
    prefix: str = ""  # What its import names start with, where that is known.
    named_in: str = ""  # The file that states the version.
    command: str = ""  # What fetches it.
    is_in_repository: bool = False
    # Whether the version names one content for good. If not, the files at hand count for more than a pin.
    is_immutable: bool = True


class Surroundings(NamedTuple):
    """`folders` lead from `top` down to the schema's files. They are relative to it, and the outer come first."""

    tree: Tree
    disk: Tree
    top: str
    folders: Sequence[str]

    def files_named(self, name: str) -> list[str]:
        top = self.tree.folder(self.top)
        candidates = (posixpath.join(folder, name) for folder in self.folders)
        return [top.disk_path(candidate) for candidate in candidates if top.digest(candidate)]

    def on_disk(self, path: str) -> Folder | None:
        return self.disk.folder(path) if inputs.is_folder(path) else None


def folders_above(paths: Iterable[str]) -> list[str]:
    """Of relative paths with forward slashes."""
    found = {""}
    for path in paths:
        while (path := path.rpartition("/")[0]) not in found:
            found.add(path)
    return sorted(found, key=lambda folder: (folder.count("/"), folder))


def run_in(folder: str, *words: str) -> str:
    command = shlex.join(words)
    return command if shown(folder) == "." else f"(cd {shlex.quote(shown(folder))} && {command})"
