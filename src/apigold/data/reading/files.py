"""Which files hold the stored records, in what format and of what message. Finding them reads none."""

import glob
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from apigold.base import limits
from apigold.base.errors import ApigoldError
from apigold.files import text
from apigold.files.tree import Tree, is_within, shown
from apigold.project import globs
from apigold.project.datasets import FORMATS, Dataset
from apigold.project.workspace import Workspace

_EXTENSIONS = {
    "binary": "binpb pb bin",
    "delimited": "delimited",
    "tfrecord": "tfrecord tfrecords tfrec",
    "json": "json",
    "jsonl": "jsonl ndjson",
    "text": "txtpb textproto textpb pbtxt prototxt asciipb",
}
_FORMAT_OF = {extension: name for name, extensions in _EXTENSIONS.items() for extension in extensions.split()}
_SHARD_AND_GZIP = r"(-\d+-of-\d+|\.gz|\.gzip)+$"
_GZIP_START, _LFS_START = b"\x1f\x8b\x08", b"version https://git-lfs"
_HEADER_BYTES = 1 << 16


class DataFile(NamedTuple):
    """`in_git` is the index or a commit, for a file that is to be read from there and differs on disk."""

    path: str
    format: str
    dataset: Dataset
    in_git: Tree | None = None

    @property
    def label(self) -> str:
        return shown(self.path)

    @contextmanager
    def opened(self) -> Iterator[io.BufferedIOBase]:
        """Its content, with gzip undone."""
        try:
            with ExitStack() as stack:
                if self.in_git:
                    stream = io.BufferedReader(io.BytesIO(self.in_git.read(self.path, limits.STAGED_DATA_BYTES)))
                else:
                    stream = stack.enter_context(open(self.path, "rb"))  # type: ignore[arg-type]
                start = stream.peek(len(_LFS_START))
                if start.startswith(_LFS_START):
                    raise ApigoldError(f"{self.label}: this is a Git LFS pointer, not the file; run `git lfs pull`")
                yield stack.enter_context(gzip.GzipFile(fileobj=stream)) if start.startswith(_GZIP_START) else stream
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ApigoldError(f"{self.label}: {gzip_fault(error)}") from error
        except OSError as error:
            raise ApigoldError(f"{self.label}: cannot read: {error.strerror}") from error

    def message_and_file(self) -> tuple[str, str]:
        """A text file's header may leave out the package, and name the .proto file that has it."""
        if self.dataset.message:
            return self.dataset.message, ""
        with self.opened() as stream:
            start = text.decode(stream.read(_HEADER_BYTES))
        header = dict(reversed(re.findall(r"(?m)^[ \t]*#[ \t]*proto-(message|file)[ \t]*:[ \t]*(\S+)", start)))
        if "message" not in header:
            raise ApigoldError(f"{self.label}: has no `# proto-message:` header, so its [[data]] entry needs a message")
        return header["message"].removeprefix("."), header.get("file", "")


def gzip_fault(error: Exception) -> str:
    return "the gzip stream is truncated" if isinstance(error, EOFError) else "the gzip stream is corrupt"


def find_files(datasets: Sequence[Dataset], goldens: str, workspace: Workspace, in_git: Tree | None) -> list[DataFile]:
    """A file that git tracks is as `in_git` has it, if that is given. Any other is as the disk has it."""
    all_differing = _differing_from_disk(in_git, workspace) if in_git else set()
    is_commit = bool(in_git and in_git.is_commit)
    found: dict[tuple[str, str], DataFile] = {}
    for dataset in datasets:
        # Whoever names a file for one run means the one that is there now, and not a past version.
        differing = set() if is_commit and dataset.is_for_one_run else all_differing
        for pattern in dataset.files:
            paths = {*_on_disk(dataset.folder, pattern), *_among(differing, dataset.folder, pattern)}
            # Goldens are text protos too, and `**/*.pbtxt` does not mean them.
            if goldens != dataset.folder:
                paths = {path for path in paths if not is_within(path, goldens)}
            if not paths:
                raise ApigoldError(f"data: {pattern} matches no file")
            for path in sorted(paths):
                real = os.path.realpath(path)
                tree = in_git if real in differing else None
                if tree and is_commit and not tree.kind(path):  # It was added later.
                    continue
                found.setdefault((real, dataset.message), DataFile(path, _format_of(path, dataset), dataset, tree))
    return list(found.values())


def _differing_from_disk(tree: Tree, workspace: Workspace) -> set[str]:
    """The real paths of such tracked files."""
    command = ("diff", "--no-renames", "--no-relative", tree.identity) if tree.is_commit else ("diff-files",)
    names = workspace.repository.run(*command, "-z", "--name-only", "--").split("\0")[:-1]
    return {os.path.realpath(os.path.join(workspace.repository.top, name)) for name in names}


def _on_disk(folder: str, pattern: str) -> Iterator[str]:
    """A folder stands for all that is below it."""
    pattern = os.path.expanduser(pattern)
    is_literal = os.path.exists(os.path.join(folder, pattern))
    for match in [pattern] if is_literal else glob.iglob(pattern, root_dir=folder, recursive=True):
        path = os.path.normpath(os.path.join(folder, match))
        if not os.path.isdir(path):
            yield path
        elif is_literal:
            yield from _on_disk(path, "**/*")


def _among(real_paths: set[str], folder: str, pattern: str) -> Iterator[str]:
    """Those that the glob matches and the disk lacks."""
    pattern = os.path.normpath(pattern).replace(os.sep, "/")
    for real in real_paths:
        name = os.path.relpath(real, os.path.realpath(folder)).replace(os.sep, "/")
        if not os.path.lexists(real) and (globs.matches_whole(name, pattern) or name.startswith(f"{pattern}/")):
            yield os.path.normpath(os.path.join(folder, name))


def _format_of(path: str, dataset: Dataset) -> str:
    name = re.sub(_SHARD_AND_GZIP, "", os.path.basename(path).lower())
    found = dataset.format or _FORMAT_OF.get(name.rpartition(".")[2])
    if not dataset.message and found in (None, "text"):
        return "text"  # Only a text file can name its own message.
    if found is None:
        how = "write MESSAGE=FORMAT:GLOB with" if dataset.is_for_one_run else "set `format` to"
        raise ApigoldError(f"{shown(path)}: its extension does not tell its format; {how} one of {', '.join(FORMATS)}")
    if not dataset.message:
        raise ApigoldError(f"{shown(path)}: a {found} file does not name its message, so its [[data]] entry must")
    return found
