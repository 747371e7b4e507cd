"""Listing a whole commit or index, and picking the entries of one path from that."""

import pytest

from apigold.base.errors import ApigoldError
from apigold.files.git import listings
from apigold.files.git.repository import Repository

# In git's order, these names come just before or just after those of the folder `a`.
NAMES = ["A1/x", "a b/x", "a-b/x", "a.b", "a/x", "a/b.c", "a/b/x", "a/b0", "a0/x", "ab", "z/x"]


@pytest.mark.parametrize("commit", ["HEAD", None])
def test_picked_entries_are_what_git_lists_for_that_path(branch, commit):
    for name in NAMES:
        branch.write(name, name)
    branch.commit()
    repository = Repository(str(branch.root))
    whole = repository.entries(commit, "")
    assert whole.below("a").files.keys() == {"x", "b.c", "b/x", "b0"}
    for path in {*NAMES, *(name.rpartition("/")[0] or "missing" for name in NAMES)}:
        assert whole.below(path) == repository.entries(commit, path)
    assert whole.below("a").below("b") == repository.entries(commit, "a/b")


@pytest.mark.parametrize("chunk_bytes", [1, 70, 1000])
def test_a_listing_is_the_same_wherever_its_chunks_end(branch, monkeypatch, chunk_bytes):
    for name in (*NAMES, "größe/ü"):
        branch.write(name, name)
    branch.commit()
    monkeypatch.setattr(listings, "_CHUNK_BYTES", chunk_bytes)
    repository = Repository(str(branch.root))
    assert repository.entries("HEAD", "") == repository.entries(None, "")


def test_a_listing_that_git_cannot_finish_is_an_error(branch):
    branch.write("z/x", "x")
    branch.commit()
    repository = Repository(str(branch.root))
    tree = repository.run("rev-parse", "HEAD:z").strip()
    lost = branch.root / ".git" / "objects" / tree[:2] / tree[2:]
    lost.chmod(0o600)  # Windows does not delete a read-only file.
    lost.unlink()
    with pytest.raises(ApigoldError, match="git cannot read this repository"):
        repository.entries("HEAD", "")
