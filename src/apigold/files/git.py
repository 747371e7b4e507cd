"""Asking git. Nothing here writes to a repository or reaches the network."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator

from apigold.base import limits
from apigold.base.errors import ApigoldError


def find_top_level(start: str) -> str | None:
    folder = start
    while not os.path.exists(os.path.join(folder, ".git")):
        folder, child = os.path.split(folder)
        if not child:
            return None
    return folder


def is_committing() -> bool:
    """Git names the index for the hooks that run during a commit."""
    return "GIT_INDEX_FILE" in os.environ


def ignored_names(folder: str) -> frozenset[str]:
    """What git ignores below `folder`. A folder that is ignored as a whole was named on purpose."""
    top = find_top_level(folder)
    if top is None:
        return frozenset()
    prefix = "" if folder == top else os.path.relpath(folder, top).replace(os.sep, "/") + "/"
    try:
        listed = Repository(top).ask("ls-files", "-zoi", "--exclude-standard", "--directory", "--", prefix or ".")
    except ApigoldError:  # Without git, more files are guarded rather than fewer.
        return frozenset()
    return frozenset(name.removeprefix(prefix).rstrip("/") for name in (listed or "").split("\0") if name)


class Repository:
    def __init__(self, top: str) -> None:
        self.top = top
        self._blobs: subprocess.Popen[bytes] | None = None

    def ask(self, *arguments: str) -> str | None:
        """Git's output, or None if it said no."""
        code, output, _ = self._run(arguments)
        return output if code == 0 else None

    def run(self, *arguments: str) -> str:
        code, output, errors = self._run(arguments)
        if code:
            raise ApigoldError(f"git {arguments[0]} failed in {self.top}: {errors.strip()}")
        return output

    def commit(self, ref: str) -> str | None:
        found = self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        return found.strip() if found else None

    def require_commit(self, ref: str) -> str:
        if commit := self.commit(ref):
            return commit
        if ".." in ref:
            raise ApigoldError(f"{ref} is a range; name one branch, tag or commit")
        raise ApigoldError(f"git has no commit {ref} here. If the name is right, run: {self._fetch_command(ref)}")

    def merge_heads(self) -> list[str]:
        path = os.path.join(self.top, self.run("rev-parse", "--git-path", "MERGE_HEAD").strip())
        if not os.path.exists(path):
            return []
        with open(path, encoding="ascii") as file:
            return file.read().split()

    def merge_base(self, ref: str) -> str | None:
        """Where this branch left `ref`, counting a merge in progress. None before the first commit."""
        head = self.commit("HEAD")
        if head is None and ref == "HEAD":
            return None
        target = self.require_commit(ref)
        base = self.ask("merge-base", target, head, *self.merge_heads()) if head else target
        if base:
            return base.strip()
        if self.is_shallow():
            raise ApigoldError(
                f"this shallow clone lacks the commit where HEAD left {ref}. Run: {self._fetch_command(ref)}"
            )
        raise ApigoldError(f"HEAD and {ref} have no commit in common")

    def mainlines(self) -> dict[str, str]:
        """The commit of each local and remote branch that is, by its name, where releases are made."""
        patterns = [
            f"refs/{place}/{name}" for place in ("heads", "remotes/*") for name in ("main", "master", "trunk", "HEAD")
        ]
        listed = self.run("for-each-ref", "--format=%(refname) %(objectname)", *patterns).split()
        return dict(zip(listed[::2], listed[1::2], strict=True))

    def base_of_commit(self) -> str:
        """What the commit in the making is judged against. When a mainline is being merged in, that is the release."""
        merged = self.merge_heads()
        own = (self.ask("symbolic-ref", "-q", "HEAD") or "").strip() if merged else ""
        tips = [tip for ref, tip in self.mainlines().items() if ref != own] if len(merged) == 1 else []
        is_released = any(self.ask("merge-base", "--is-ancestor", merged[0], tip) is not None for tip in tips)
        return "MERGE_HEAD" if is_released else "HEAD"

    def is_shallow(self) -> bool:
        return self.run("rev-parse", "--is-shallow-repository").strip() == "true"

    def entries(self, commit: str | None, prefix: str) -> Iterator[tuple[str, str, str]]:
        """The mode, id and path of each file below `prefix`, in a commit or (None) in the index."""
        command = ("ls-tree", "-rz", commit) if commit else ("ls-files", "-sz")
        for record in self.run(*command, "--", prefix or ".").split("\0")[:-1]:
            facts, _, path = record.partition("\t")
            mode, second, third = facts.split(" ")
            if not commit and third != "0":
                raise ApigoldError(f"{path}: not merged yet; resolve the conflict and `git add` it")
            yield mode, third if commit else second, path

    def blob(self, blob_id: str, label: str, limit: int = limits.TEXT_FILE_BYTES) -> bytes:
        if self._blobs is None:
            self._blobs = self._start(("cat-file", "--batch"), quiet=True)
        assert self._blobs.stdin and self._blobs.stdout
        self._blobs.stdin.write(blob_id.encode() + b"\n")
        self._blobs.stdin.flush()
        header = self._blobs.stdout.readline().split()
        if len(header) != 3 or int(header[2]) > limit:
            self.close()
            limits.check_size(label, int(header[2]) if len(header) == 3 else 0, limit)
            raise ApigoldError(f"{label}: this partial clone lacks the file. Run: git fetch --refetch --no-filter")
        return self._blobs.stdout.read(int(header[2]) + 1)[:-1]

    def close(self) -> None:
        if self._blobs is not None:
            with self._blobs as process:
                process.kill()
            self._blobs = None

    def _fetch_command(self, ref: str) -> str:
        remotes = self.run("remote").split()
        name = re.split(r"[~^]", ref)[0].removeprefix("refs/remotes/")
        remote, _, branch = name.partition("/")
        if remote in remotes and branch:
            wanted = [f"+refs/heads/{branch}:refs/remotes/{remote}/{branch}"]
        else:
            remote = "origin" if "origin" in remotes or not remotes else remotes[0]
            if name in ("HEAD", "@") or (name != ref and self.commit(name)):
                wanted = []
            elif re.fullmatch(r"[0-9a-f]{40,64}", name) or self.commit(name):
                wanted = [name]
            else:
                wanted = ["tag", name] if re.match(r"v?\d", name) else [f"{name}:{name}"]
        return shlex.join(["git", "fetch", *(["--unshallow"] if self.is_shallow() else []), remote, *wanted])

    def _run(self, arguments: tuple[str, ...]) -> tuple[int, str, str]:
        with self._start(arguments, quiet=False) as process:
            output, errors = process.communicate()
        if b"dubious ownership" in errors or b"not a git repository" in errors:
            raise ApigoldError(f"git refuses {self.top}: {errors.decode(errors='replace').strip()}")
        return process.returncode, os.fsdecode(output), errors.decode(errors="replace")

    def _start(self, arguments: tuple[str, ...], quiet: bool) -> subprocess.Popen[bytes]:
        # A hook's GIT_DIR would make git take any folder for the top level.
        environment = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE", "GIT_PREFIX")}
        if find_top_level(os.getcwd()) != self.top:
            environment.pop("GIT_INDEX_FILE", None)
        environment |= {
            "GIT_ALLOW_PROTOCOL": "none",
            "GIT_NO_LAZY_FETCH": "1",
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_LITERAL_PATHSPECS": "0" if arguments[0] in ("check-ignore", "log") else "1",
            "LC_ALL": "C",
        }
        errors = subprocess.DEVNULL if quiet else subprocess.PIPE
        try:
            return subprocess.Popen(
                ["git", *arguments],
                cwd=self.top,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
            )
        except OSError as error:
            raise ApigoldError(f"cannot run git: {error.strerror}") from error
