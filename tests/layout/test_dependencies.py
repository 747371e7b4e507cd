"""Imports are found where the project's own build finds them, and then pinned."""

import json
import shutil

import pytest
from support import Project, files_in, proto

MONEY = "package money; message Amount {{ {} units = 1; }}"


def order(project, name, path="shop/order.proto"):
    project.write(path, proto(f'import "{name}"; message Order {{ money.Amount total = 1; }}'))


class Buf:
    name, command = "money/amount.proto", "buf build"

    def __init__(self, project, caches):
        self.project, self.caches = project, caches
        project.write("buf.yaml", "version: v2\ndeps: [buf.build/acme/money]\n")

    def lock(self, version):
        self.project.write("buf.lock", f"version: v2\ndeps:\n- name: buf.build/acme/money\n  commit: c{version}\n")

    def fetch(self, version, source):
        self.caches.write(f"buf/v3/modules/b5/buf.build/acme/money/c{version}/files/{self.name}", source)


class BufV1(Buf):
    def lock(self, version):
        entry = f"{{remote: buf.build, owner: acme, repository: money, commit: c{version}}}"
        self.project.write("buf.lock", f"version: v1\ndeps: [{entry}]\n")

    def fetch(self, version, source):
        self.caches.write(f"buf/v3/modules/shake256/buf.build/acme/money/c{version}/files/{self.name}", source)


class Go:
    name, command = "example.com/Money/amount.proto", "go mod download example.com/Money"

    def __init__(self, project, caches):
        self.project, self.caches = project, caches

    def lock(self, version):
        self.project.write("go.mod", f"module shop\nrequire (\n  example.com/Money v{version}.0.0 // indirect\n)\n")

    def fetch(self, version, source):
        self.caches.write(f"go/example.com/!money@v{version}.0.0/amount.proto", source)


class GoFork(Go):
    def lock(self, version):
        replacement = f"replace example.com/Money => fork.org/money v{version}.0.0"
        self.project.write("go.mod", f"module shop\nrequire example.com/Money v0.1.0\n{replacement}\n")

    def fetch(self, version, source):
        self.caches.write(f"go/fork.org/money@v{version}.0.0/amount.proto", source)


class Npm:
    name, command = "@acme/money/amount.proto", "npm install"

    def __init__(self, project, caches):
        self.project = project
        project.write(".gitignore", "node_modules\n")
        project.write("package.json", json.dumps({"dependencies": {"@acme/money": "*"}}))

    def lock(self, version):
        packages = {"": {}, "node_modules/@acme/money": {"version": f"{version}.0.0"}}
        self.project.write("package-lock.json", json.dumps({"packages": packages}))

    def fetch(self, version, source):
        self.project.write("node_modules/@acme/money/package.json", json.dumps({"version": f"{version}.0.0"}))
        self.project.write(f"node_modules/{self.name}", source)


class Yarn(Npm):
    command = "yarn install"

    def lock(self, version):
        self.project.write("yarn.lock", f'"@acme/money@*":\n  version "{version}.0.0"\n')


@pytest.fixture
def caches(tmp_path, monkeypatch):
    monkeypatch.setenv("BUF_CACHE_DIR", str(tmp_path / "caches/buf"))
    monkeypatch.setenv("GOMODCACHE", str(tmp_path / "caches/go"))
    return Project(tmp_path / "caches")


@pytest.mark.parametrize("kind", [Buf, BufV1, Go, GoFork, Npm, Yarn])
def test_a_dependency_is_pinned_and_its_upgrade_is_judged(project, caches, kind):
    project.git("init", "-qb", "main")
    tool = kind(project, caches)
    order(project, tool.name)
    tool.lock(1)
    project.run("init").expect(2, tool.name, tool.command, "order.proto:3:1")
    tool.fetch(1, proto(MONEY.format("int64")))
    project.run("init").expect(0, "pins      1 file")
    first = project.commit()
    assert [name for name in files_in(project / "goldens") if ".proto" in name and "amount" in name] == [
        f"pins/{tool.name}.pinned"
    ]

    for fetched in (caches.root, project / "node_modules"):
        shutil.rmtree(fetched, ignore_errors=True)
    project.run("--no-cache").expect(0)
    project.run("--staged").expect(0)
    project.git("switch", "-qc", "work")
    tool.lock(2)
    project.run().expect(2, "is pinned at", tool.command)
    tool.fetch(2, proto(MONEY.format("string")))
    project.run().expect(1, "field-type-changed")
    project.run("--update", "--accept", "Upstream did it").expect(0, "rewrote goldens/pins/")
    second = project.commit()

    for fetched in (caches.root, project / "node_modules"):
        shutil.rmtree(fetched, ignore_errors=True)
    project.run().expect(0)
    found = project.findings("diff", f"git:{first}", f"git:{second}")
    assert [finding["symbol"] for finding in found] == ["money.Amount.units"]


@pytest.mark.parametrize("kind", [Buf, Go, Npm, Yarn])
def test_staged_ignores_an_unstaged_upgrade_and_its_pin(project, caches, kind):
    project.git("init", "-qb", "main")
    tool = kind(project, caches)
    order(project, tool.name)
    tool.lock(1)
    tool.fetch(1, proto(MONEY.format("int64")))
    project.run("init").expect(0)
    project.commit()
    tool.lock(2)
    project.run().expect(2, "is pinned at")
    project.run("--staged").expect(0)
    tool.fetch(2, proto(MONEY.format("string")))
    project.run("--staged").expect(0)
    project.git("add", "-A")
    project.run("--staged").expect(1, "field-type-changed")


def test_staged_neither_reads_nor_deletes_unstaged_pins(project):
    project.git("init", "-qb", "main")
    project.write("shop/order.proto", proto('import "google/type/money.proto"; message M { google.type.Money m = 1; }'))
    project.run("--update").expect(0)
    project.commit()
    project.write("goldens/pins/README", "")
    project.run("--update").expect(0, "pins/google/type/money.proto")
    project.run("--staged").expect(0)
    project.run("--staged", "--update").expect(0)
    assert (project / "goldens/pins/google/type/money.proto.pinned").exists()


def test_a_pin_is_not_trusted_once_its_module_is_swapped_or_any_lock_moves_on(project, caches):
    tools = [Buf(Project(project / name), caches) for name in "ab"]
    for tool in tools:
        tool.lock(1)
        tool.project.write(
            f"{tool.project.root.name}.proto",
            proto(f'import "{tool.name}"; message M{tools.index(tool)} {{ money.Amount total = 1; }}'),
        )
    tools[0].fetch(1, proto(MONEY.format("int64")))
    project.run("init").expect(0)
    tools[1].lock(2)
    project.run().expect(2, "b/buf.lock")
    tools[1].fetch(2, proto(MONEY.format("string")))
    project.run("--update", "--accept", "Upstream did it").expect(0, "field-type-changed")
    project.run().expect(0)
    for name in ("a/buf.lock", "a/buf.yaml", "b/buf.lock", "b/buf.yaml"):
        project.write(name, project.read(name).replace("acme", "fork"))
    project.run().expect(2, "buf build")


def test_a_workspaces_own_npm_package_needs_no_node_modules(project):
    project.write("packages/money/package.json", '{"name": "@acme/money"}')
    project.write("packages/money/amount.proto", proto(MONEY.format("int64")))
    order(project, "@acme/money/amount.proto", "packages/shop/order.proto")
    project.run("init").expect(0, "guards    2 files")
    assert not (project / "goldens/pins").exists()


def test_a_pin_goes_when_its_import_does_even_if_it_is_outdated(project, caches):
    tool = Go(project, caches)
    order(project, tool.name)
    tool.lock(1)
    tool.fetch(1, proto(MONEY.format("int64")))
    project.run("init").expect(0)
    tool.lock(2)
    project.write("shop/order.proto", proto('message Order { reserved 1; reserved "total"; }'))
    project.run("--update", "--accept", "Unused").expect(0, "removed goldens/pins/")
    assert not (project / "goldens/pins").exists()


def test_a_pin_with_other_line_ends_is_current_and_a_damaged_one_is_named(project):
    project.write("a.proto", proto('import "google/type/date.proto"; message A { google.type.Date day = 1; }'))
    project.run("init").expect(0, "googleapis-common-protos")
    pin = "goldens/pins/google/type/date.proto.pinned"
    project.write(pin, "\ufeff" + project.read(pin).replace("\n", "\r\n"))
    project.run().expect(0)
    project.write(pin, project.read(pin)[:500])
    project.run().expect(2, pin, "last line")


def test_long_running_operations_need_nothing_installed(project):
    body = "message A {} service S { rpc Run(A) returns (google.longrunning.Operation); }"
    project.write("a.proto", proto(f'import "google/longrunning/operations.proto"; {body}'))
    project.run("--update").expect(0)
    assert not (project / "goldens/pins").exists()


def test_a_locked_dependency_replaces_the_installed_files_that_goldens_were_made_from(project, caches):
    project.write("a.proto", proto('import "google/type/date.proto"; message A { google.type.Date day = 1; }'))
    project.run("--update").expect(0)
    tool = Buf(project, caches)
    tool.name = "google/type/date.proto"
    tool.lock(1)
    tool.fetch(1, proto("package google.type; message Date { string year = 1; }"))
    project.run().expect(1, "Date.year")


@pytest.mark.parametrize("place", ["../elsewhere", "ignored"])
def test_an_import_path_that_a_clone_lacks_is_pinned(project, place):
    project.git("init", "-qb", "main")
    project.write(".gitignore", "/ignored\n")
    order(project, "acme/money/amount.proto")
    project.write(f"{place}/amount.proto", proto(MONEY.format("int64")))
    project.run("init", "-I", f"acme/money={place}").expect(0, "pins ")
    project.write(f"{place}/amount.proto", proto(MONEY.format("string")))
    project.run().expect(1)
    (project / place / "amount.proto").rename(project / place / "other.proto")
    project.run().expect(2, "was not found")
    shutil.rmtree(project / place)
    project.run().expect(0)


def test_a_submodule_is_pinned_at_its_commit(project, tmp_path):
    library = Project(tmp_path / "library")
    library.git("init", "-q")
    library.write("money/amount.proto", proto(MONEY.format("int64")))
    library.commit()
    project.git("init", "-qb", "main")
    project.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library.root, "lib")
    order(project, "money/amount.proto", "api/shop/order.proto")
    project.run("init").expect(0, "from the submodule lib")
    project.commit()
    project.git("clone", "-q", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    clone.run().expect(0)
    clone.git("update-index", "--cacheinfo", f"160000,{library.commit()},lib")
    clone.run().expect(2, "git submodule update")


def test_go_finds_the_repositorys_own_modules_and_its_vendor_folder(project, caches):
    project.write("go.work", "go 1.22\nuse (\n ./api\n ./svc\n)\n")
    project.write("api/go.mod", "module example.com/shop/api/v2\n")
    project.write("svc/go.mod", "module example.com/shop/svc\nrequire example.com/money v1.0.0\n")
    project.write("vendor/example.com/money/amount.proto", proto(MONEY.format("int64")))
    order(project, "example.com/money/amount.proto", "api/order.proto")
    project.write(
        "svc/cart.proto", proto('import "example.com/shop/api/v2/order.proto"; message Cart { Order o = 1; }')
    )
    project.run("init").expect(0, "guards    2 files", "imports   1 file")
    assert not (project / "goldens/pins").exists()
    project.write("api/order.proto", proto("message Order { bool total = 1; }"))
    assert [finding["file"] for finding in project.findings() if finding["severity"] == "error"] == ["api/order.proto"]


def test_every_missing_import_is_named_and_no_other_checkout(project):
    order(project, "money/amount.proto")
    order(project, "geo/point.proto", "shop/store.proto")
    project.write("../other/money/amount.proto", proto(MONEY.format("int64")))
    project.write("clone/geo/point.proto", proto(MONEY.format("int64")))
    project.write("clone/.git/HEAD", "")
    result = project.run("check", "shop").expect(2, "money/amount.proto", "geo/point.proto", "store.proto")
    assert "other" not in result.err and "clone" not in result.err


@pytest.mark.parametrize(
    "name, content", [("buf.lock", "deps: 3"), ("buf.lock", "deps: ["), ("package.json", "{"), ("package.json", "[]")]
)
def test_a_broken_build_file_is_named(project, name, content):
    order(project, "money/amount.proto")
    project.write(name, content)
    project.run("init").expect(2, name)
