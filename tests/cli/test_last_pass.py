"""A pass is repeated only while all that it looked at is the same."""

import builtins
import os
import sys
import time

import pytest
from support import ORDER, ORDER_GOLDEN, proto, spawn

from apigold.cli import last_pass
from apigold.files import stamps
from apigold.files.git.repository import Repository


@pytest.fixture
def passed(branch, monkeypatch):
    """A project with a base and a pinned Go module, whose last run passed."""
    monkeypatch.setattr(stamps, "TICK_NS", 11_000_000)
    monkeypatch.setenv("GOMODCACHE", str(branch / "../go"))
    branch.write("../go/example.com/money@v1.0.0/amount.proto", proto("package money; message Amount {}"))
    branch.write("go.mod", "module shop\nrequire example.com/money v1.0.0\n")
    branch.write("proto/cart.proto", proto('import "example.com/money/amount.proto"; message Cart {}'))
    branch.write(".gitignore", "draft.proto\n")
    branch.write("proto/draft.proto", "broken")
    branch.write("apigold.toml", 'sources = ["proto"]\nagainst = "main"\n')
    branch.run("--update").expect(0)
    branch.git("branch", "-f", "main", branch.commit())
    time.sleep(0.012)
    branch.run().expect(0)
    assert last_pass.output_if_unchanged([]) == "Goldens are current.\n"
    return branch


def with_the_same_size_and_time(project):
    before = (project / ORDER).stat()
    project.write(ORDER, project.read(ORDER).replace("int64", "int32"))
    os.utime(project / ORDER, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "change",
    [
        with_the_same_size_and_time,
        lambda project: project.write("proto/shop/new/more.proto", proto("message More {}")),
        lambda project: (project / ORDER_GOLDEN).unlink(),
        lambda project: project.write("goldens/ledger/shop.-order.pbtxt", "damaged"),
        lambda project: project.write(".gitignore", ""),
        lambda project: project.write("apigold.toml", "sorces = []"),
        lambda project: project.write("proto/buf.yaml", "version: v1\nbuild: {excludes: [shop]}"),
        lambda project: project.write("go.mod", "module shop\nrequire example.com/money v2.0.0\n"),
        lambda project: project.git("branch", "-m", "main", "old"),
    ],
)
def test_any_change_is_noticed(passed, change):
    change(passed)
    assert passed.run() == passed.run("--no-cache")
    assert passed.run().code != 0


def test_a_check_looks_at_nothing_that_it_does_not_record(passed, monkeypatch):
    touched, recorded = set(), []

    def watching(real):
        return lambda path, *more, **named: (touched.add(path), real(path, *more, **named))[1]

    with monkeypatch.context() as patch:
        patch.setattr(last_pass, "remember", lambda argv, looked_at, output: recorded.append(looked_at))
        for module, name in ((os, "stat"), (os, "listdir"), (os, "scandir"), (builtins, "open")):
            patch.setattr(module, name, watching(getattr(module, name)))
        passed.run("-q").expect(0)
    (looked_at,) = recorded
    listed = [f"{folder}/{name}" for folder, names, _ in looked_at.listings for name in names.split("\0")]
    known = set(map(os.path.normpath, [*looked_at.kinds, *looked_at.stamps, *listed]))
    ours = {
        os.path.normpath(path) for path in touched if isinstance(path, str) and path.startswith(str(passed.root.parent))
    }
    assert len(ours) > 10 and ours <= known


def test_a_repeated_pass_imports_almost_nothing(shop):
    time.sleep(0.11)
    command = (sys.executable, "-X", "importtime", "-m", "apigold")
    assert "argparse" in spawn(*command).expect(0).err
    assert "argparse" not in spawn(*command).expect(0, "Goldens are current.").err


def test_digests_are_a_sha256_repositorys_own(shop, monkeypatch):
    shop.git("init", "-q", "--object-format=sha256")
    shop.commit()
    read, real = [], Repository.blob
    monkeypatch.setattr(
        Repository, "blob", lambda self, blob, label, *more: read.append(label) or real(self, blob, label, *more)
    )
    shop.run("--staged").expect(0)
    assert read == []
    shop.order("int32 total = 1; string note = 2;")
    shop.git("add", "-A")
    shop.run("--staged").expect(1)
