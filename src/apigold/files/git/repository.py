"""Runs git commands and reads git objects. Nothing here writes to a repository or lets git reach the network."""

import io
import os
import re
import shlex
import subprocess
from contextlib import suppress
from functools import cached_property

from apigold.base import limits
from apigold.base.errors import ApigoldError
from apigold.files.git.listings import ChangedPath, Entries, changed_paths_in, entries_in, read_entries
from apigold.files.git.process import start_git
from apigold.files.tree import find_top_level, read_if_exists, shown

_EMPTY_BLOBS = (
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
)
_FETCH_EVERYTHING = "git fetch --refetch --no-filter"
_LIST_IGNORED = ("ls-files", "-zoi", "--exclude-standard", "--directory", "--")
_LIST_FILTERS = ("config", "--get-regexp", r"^filter\.")
_LIST_STAGED = ("diff-index", "--cached", "-z")
FIND_COMMIT = ("rev-parse", "--verify", "--quiet", "--end-of-options")


def git_folder(top: str) -> str:
    """Return the `.git` folder. In a linked worktree or a submodule, `.git` is a file that points to it."""
    path = os.path.join(top, ".git")
    pointer = read_if_exists(path)
    return path if pointer is None else os.path.join(top, os.fsdecode(pointer).removeprefix("gitdir:").strip())


def names_objects_by_sha256(top: str) -> bool:
    """Tell whether the repository uses SHA-256. This reads git's config, since starting git would slow every run."""
    folder = git_folder(top)
    shared = os.path.join(folder, os.fsdecode(read_if_exists(os.path.join(folder, "commondir")) or b"").strip())
    return bool(
        re.search(rb"(?im)^[ \t]*objectformat\s*=\s*sha256", read_if_exists(os.path.join(shared, "config")) or b"")
    )


def is_sparse(top: str) -> bool:
    return os.path.exists(os.path.join(git_folder(top), "info", "sparse-checkout"))


def is_committing() -> bool:
    """Tell whether this process is a hook of `git commit`, which sets GIT_INDEX_FILE for its hooks."""
    return "GIT_INDEX_FILE" in os.environ


def ignored_names(folder: str, repository: "Repository | None" = None) -> frozenset[str]:
    """List the names below `folder` that git ignores.

    If git ignores the folder itself, nothing counts as ignored, since the user named that folder on purpose.
    If the folder is in `repository`, that one is asked, since it may have prefetched the answer.
    """
    top = find_top_level(folder)
    if top is None:
        return frozenset()
    repository = repository if repository and repository.top == top else Repository(top)
    prefix = _prefix_of(folder, top)
    try:
        listed = repository.ask(*_LIST_IGNORED, prefix or ".")
    except ApigoldError:  # If git cannot run, ignore nothing, so that more files are guarded and not fewer.
        return frozenset()
    return frozenset(name.removeprefix(prefix).rstrip("/") for name in (listed or "").split("\0") if name)


def _prefix_of(folder: str, top: str) -> str:
    return "" if folder == top else os.path.relpath(folder, top).replace(os.sep, "/") + "/"


class Repository:
    def __init__(self, top: str, bare_folder: str | None = None) -> None:
        """`top` is the top level. For a submodule that is not checked out, `bare_folder` is its git folder."""
        self.top, self._bare_folder = top, bare_folder
        self._servers: dict[str, subprocess.Popen[bytes]] = {}
        self._prefetched: dict[tuple[str, ...], subprocess.Popen[bytes]] = {}
        self._submodules: dict[str, Repository] = {}
        self._changes: dict[tuple[str, str], list[ChangedPath]] = {}

    def prefetch(self, *arguments: str) -> None:
        """Start git now, so that its answer is ready when `ask` or `run` is next called with the same arguments.

        If nobody asks for the answer, `close` ends the command.
        """
        if arguments not in self._prefetched:
            with suppress(ApigoldError):  # The error is raised again if the answer is really needed.
                self._prefetched[arguments] = self._start(arguments, subprocess.PIPE)

    def prefetch_ignored(self, folder: str) -> None:
        if os.path.isdir(folder) and find_top_level(folder) == self.top:
            self.prefetch(*_LIST_IGNORED, _prefix_of(folder, self.top) or ".")

    def prefetch_for_base(self, commit: str) -> None:
        """Start the git commands that `changes` and `content` need to compare a branch with this commit."""
        self.prefetch(*_LIST_STAGED, commit)
        self.prefetch(*_LIST_FILTERS)

    def ask(self, *arguments: str) -> str | None:
        """Run git and return its output, or None if it exits with an error."""
        code, output, _ = self._run(arguments)
        return os.fsdecode(output) if code == 0 else None

    def run(self, *arguments: str, given: str = "") -> str:
        """Run git with `given` on stdin and return its output. Raise an error if git fails."""
        code, output, errors = self._run(arguments, given)
        if code == 0:
            return os.fsdecode(output)
        if self._is_partial():
            raise ApigoldError(f"{shown(self.top)}: this partial clone lacks older files. Run: {_FETCH_EVERYTHING}")
        cause = re.sub(r"^(?:fatal|error): ", "", errors.strip().partition("\n")[0])
        raise ApigoldError(
            f"{shown(self.top)}: git cannot read this repository ({cause}). To find out why, run: git fsck"
        )

    def commit(self, ref: str) -> str | None:
        found = self.ask(*FIND_COMMIT, f"{ref}^{{commit}}")
        return found.strip() if found else None

    def is_shallow(self) -> bool:
        return self.run("rev-parse", "--is-shallow-repository").strip() == "true"

    def entries(self, commit: str | None, prefix: str) -> Entries:
        """List what a commit has at or below `prefix`, or what the index has if `commit` is None."""
        if commit:
            return self._entries_of_commit(commit, prefix)
        listed = self.run("ls-files", "-sz", "--", prefix or ".")
        if unmerged := re.search(r" [123]\t(?<=[0-9a-f]{40} [123]\t)([^\0]*)", listed):
            raise ApigoldError(f"{unmerged[1]}: not merged yet; resolve the conflict and `git add` it")
        records = listed.split("\0")[:-1]
        if any(blob in listed for blob in _EMPTY_BLOBS):
            # Leave out files added with `git add -N`: the index lists them as empty, but the commit will not have them.
            intended = self._differing_from_index(prefix, "--ita-invisible-in-index", "--diff-filter=A")
            records = [record for record in records if record.partition("\t")[2] not in intended]
        return entries_in(records, prefix)

    def changes(self, old: str, new: str = "") -> list[ChangedPath]:
        """List what differs between two commits, or else the index. A moved file is listed as deleted and as added."""
        if (old, new) not in self._changes:
            command = ("diff-tree", "-r", "-z", old, new) if new else (*_LIST_STAGED, old)
            self._changes[old, new] = changed_paths_in(self.run(*command), self.top)
        return self._changes[old, new]

    def files_not_checked_out(self) -> dict[str, str]:
        """Map the path of each file that a sparse checkout leaves out to its blob id."""
        records = self.run("ls-files", "-stz").split("\0")
        return entries_in([record[2:] for record in records if record.startswith("S ")], "").files

    def content(self, blob: str, path: str, label: str, limit: int = limits.TEXT_FILE_BYTES) -> bytes:
        """Read a blob as a checkout would write it to `path`, applying any filter such as Git LFS or git-crypt."""
        stored = self.blob(blob, label, limit)
        if not self._has_filter(path):
            return stored
        if self._unmodified.get(path) == blob:  # Reading the checked-out file is far quicker than running the filter.
            with suppress(OSError), open(os.path.join(self.top, path), "rb") as file:
                return file.read(limit + 1)
        code, smudged, _ = self._run(("cat-file", "--filters", f"--path={path}", blob))
        limits.check_size(label, len(smudged), limit)
        return stored if code else smudged  # The filter fails on a blob committed before the filter was set up.

    def blob(self, blob: str, label: str, limit: int = limits.TEXT_FILE_BYTES) -> bytes:
        answer = self._request(("cat-file", "--batch"), blob.encode() + b"\n")
        header = answer.readline().split()
        if len(header) == 3 and int(header[2]) <= limit:
            return answer.read(int(header[2]) + 1)[:-1]
        self.close()
        limits.check_size(label, int(header[2]) if len(header) == 3 else 0, limit)
        if self._is_partial():
            raise ApigoldError(f"{label}: this partial clone lacks the file. Run: {_FETCH_EVERYTHING}")
        raise ApigoldError(f"{label}: git has lost the file's content. To find out why, run: git fsck")

    def submodule(self, path: str) -> "Repository | None":
        """Open the submodule at `path`, or return None if it was never cloned."""
        if path not in self._submodules:
            top, modules = os.path.join(self.top, path), os.path.join(git_folder(self.top), "modules", path)
            if os.path.exists(os.path.join(top, ".git")):
                self._submodules[path] = Repository(top)
            elif os.path.isdir(modules):
                self._submodules[path] = Repository(top, bare_folder=modules)
        return self._submodules.get(path)

    def close(self) -> None:
        for submodule in self._submodules.values():
            submodule.close()
        while running := self._servers or self._prefetched:
            with suppress(OSError), running.popitem()[1] as process:
                process.kill()

    def _entries_of_commit(self, commit: str, prefix: str) -> Entries:
        command = ("ls-tree", "-rz", commit, "--", prefix or ".")
        with self._start(command, subprocess.DEVNULL) as process:
            assert process.stdout
            entries = read_entries(process.stdout, prefix)
        # If git failed, `run` repeats the command and words its error.
        return entries_in(self.run(*command).split("\0")[:-1], prefix) if process.returncode else entries

    def _is_partial(self) -> bool:
        return self.ask("config", "--get-regexp", r"^remote\..*\.promisor$|^extensions\.partialclone$") is not None

    def _has_filter(self, path: str) -> bool:
        if not self._any_filter_is_set_up:
            return False
        answer, fields = self._request(("check-attr", "--stdin", "-z", "filter"), os.fsencode(path) + b"\0"), b""
        while fields.count(b"\0") < 3 and (more := answer.read1()):
            fields += more
        return bool(fields) and fields.split(b"\0")[2] not in (b"unspecified", b"unset")

    @cached_property
    def _any_filter_is_set_up(self) -> bool:
        return not self._bare_folder and self.ask(*_LIST_FILTERS) is not None

    @cached_property
    def _unmodified(self) -> dict[str, str]:
        """Map each file whose content on disk matches the index to its blob id."""
        modified = self._differing_from_index("")
        files = entries_in(self.run("ls-files", "-sz").split("\0")[:-1], "").files
        return {path: blob for path, blob in files.items() if path not in modified}

    def _differing_from_index(self, prefix: str, *options: str) -> set[str]:
        return set(self.run("diff-files", "-z", "--name-only", *options, "--", prefix or ".").split("\0"))

    def _request(self, command: tuple[str, ...], question: bytes) -> io.BufferedReader:
        """Send a request to a long-running git command, starting it if needed, and return the stream of its answer."""
        if command[0] not in self._servers:
            self._servers[command[0]] = self._start(command, subprocess.DEVNULL)
        server = self._servers[command[0]]
        assert server.stdin and isinstance(server.stdout, io.BufferedReader)
        with suppress(BrokenPipeError):  # If git has exited, the caller reads an empty answer and reports that.
            server.stdin.write(question)
            server.stdin.flush()
        return server.stdout

    def _run(self, arguments: tuple[str, ...], given: str = "") -> tuple[int, bytes, str]:
        with self._prefetched.pop(arguments, None) or self._start(arguments, subprocess.PIPE) as process:
            output, errors = process.communicate(os.fsencode(given))
        if b"dubious ownership" in errors:
            remedy = shlex.join(["git", "config", "--global", "--add", "safe.directory", self.top])
            raise ApigoldError(f"{self.top} belongs to another user, so git refuses it. If you trust it, run: {remedy}")
        if b"not a git repository" in errors:
            raise ApigoldError(f"{shown(os.path.join(self.top, '.git'))}: git does not take this for a repository")
        return process.returncode, output, errors.decode(errors="replace")

    def _start(self, arguments: tuple[str, ...], errors: int) -> subprocess.Popen[bytes]:
        try:
            return start_git(self.top, arguments, errors, self._bare_folder)
        except OSError as error:
            raise ApigoldError(f"cannot run git: {error.strerror}") from error
