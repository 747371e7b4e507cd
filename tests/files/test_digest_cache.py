"""The cached digests of files never hide an edit."""

import os
import time

import pytest
from support import ORDER, ORDER_GOLDEN, proto

from apigold.files import stamps
from apigold.files.git.repository import Repository


@pytest.fixture
def passed(branch, monkeypatch):
    """A project with a base and a pinned Go module, whose last run passed."""
    monkeypatch.setattr(stamps, "TICK_NS", 11_000_000)
    monkeypatch.setenv("GOMODCACHE", str(branch / "../go"))
    branch.write("../go/example.com/money@v1.0.0/amount.proto", proto("package money; message Amount {}"))
    branch.write("go.mod", "module shop\nrequire example.com/money v1.0.0\n")
    branch.write(
        "proto/cart.proto", proto('import "example.com/money/amount.proto"; message Cart { money.Amount sum = 1; }')
    )
    branch.write(".gitignore", "draft.proto\n")
    branch.write("proto/draft.proto", "broken")
    branch.write("apigold.toml", 'sources = ["proto"]\nagainst = "main"\n')
    branch.run("--update").expect(0)
    branch.git("branch", "-f", "main", branch.commit())
    time.sleep(0.012)
    branch.run().expect(0)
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
