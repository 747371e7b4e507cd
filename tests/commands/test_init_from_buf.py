"""After `init`, apigold fails what buf failed. The verdicts in `CASES` are those of buf 1.75.0."""

import os
import tomllib
from typing import NamedTuple

import pytest
from support import files_in

from apigold.engine.overrides.matching import stability_of


class Case(NamedTuple):
    name: str
    buf_yaml: str
    before: str
    edit: tuple[str, str]
    buf_fails: bool
    note: str = ""  # Set where apigold has to be stricter than buf, to what `init` says about that.


def v1(breaking):
    return f"version: v1\nbreaking: {{{breaking}}}"


def v2(breaking, modules="{path: .}"):
    return f"version: v2\nmodules: [{modules}]\nbreaking: {{{breaking}}}"


ORDER = "// file: a/order.proto\nmessage Order { int32 total = 1; string fax = 2 [deprecated = true]; }"
TWO_FILES = ORDER + "\nmessage Refund {}\n// file: b/job.proto\nmessage Job { int32 size = 1; }"
OPTIONS = '// file: a/order.proto\noption go_package = "x/go"; option java_package = "x.java"; message Order {}'
SERVICE = ORDER + " service Shop { rpc Get(Order) returns (Order); }"
RETIRE = ("string fax = 2 [deprecated = true];", 'reserved 2; reserved "fax";')
MOVE_FILE = ("a/order.proto", "a/orders.proto")
MOVE_TYPE = ("message Refund {}\n// file: b/job.proto", "// file: b/job.proto\nmessage Refund {}")
DROP_FILE = ("// file: b/job.proto\nmessage Job { int32 size = 1; }", "")
DROP_RPC = ("rpc Get(Order) returns (Order);", "")
RENAME, RENAME_IN_B = ("total", "sum"), ("size", "count")
WIDEN, RETYPE = ("int32 total", "int64 total"), ("int32 total", "string total")
NESTED = "{path: ., excludes: [a], breaking: {%s}}, {path: a}"
UNSTABLE = v2("ignore_unstable_packages: true")


def in_package(package):
    return f"// file: a/order.proto\npackage {package}; message Order {{ int32 total = 1; int32 latest_beta = 2; }}"


CASES = [
    Case("no section means FILE", "version: v2", ORDER, MOVE_FILE, True),
    Case("FILE fails a moved type", v1("use: [FILE]"), TWO_FILES, MOVE_TYPE, True),
    Case("FILE fails a deprecated field's removal", v1("use: [FILE]"), ORDER, RETIRE, True),
    Case("PACKAGE passes a moved file", v1("use: [PACKAGE]"), ORDER, MOVE_FILE, False),
    Case("PACKAGE fails a deprecated field's removal", v1("use: [PACKAGE]"), ORDER, RETIRE, True),
    Case("WIRE passes a new name", v1("use: [WIRE]"), ORDER, RENAME, False),
    Case("v1beta1 WIRE fails a wider type", "version: v1beta1\nbreaking: {use: [WIRE]}", ORDER, WIDEN, True),
    Case("a rule beside a category fails", v1("use: [WIRE, FIELD_SAME_NAME]"), ORDER, RENAME, True),
    Case("a rule beside a category raises no other", v1("use: [WIRE, RPC_NO_DELETE]"), ORDER, RENAME, False),
    Case("except spares its rule", v1("except: [RPC_NO_DELETE]"), SERVICE, DROP_RPC, False),
    Case("except spares a reserved field", v2("except: [FIELD_NO_DELETE]"), ORDER, RETIRE, False),
    Case("except spares a moved file", v2("except: [FILE_NO_DELETE]"), ORDER, MOVE_FILE, False),
    Case("except spares its option", v1("except: [FILE_SAME_GO_PACKAGE]"), OPTIONS, ("x/go", "y/go"), False),
    Case("except spares no other option", v1("except: [FILE_SAME_GO_PACKAGE]"), OPTIONS, ("x.java", "y.java"), True),
    Case(
        "except takes a deprecated name",
        v1("except: [FIELD_SAME_LABEL, MESSAGE_SAME_REQUIRED_FIELDS]"),
        ORDER,
        ("int32", "repeated int32"),
        False,
    ),
    Case("a renamed field has another JSON name", v1("except: [FIELD_SAME_NAME]"), ORDER, RENAME, True),
    Case("a deleted file is still a deleted file", v1("except: [MESSAGE_NO_DELETE]"), TWO_FILES, DROP_FILE, True),
    Case(
        "an except that cannot be exact is strict",
        v1("except: [MESSAGE_NO_DELETE]"),
        TWO_FILES,
        ("message Refund {}", ""),
        False,
        note="message-removed stays on, since it also enforces FILE_NO_DELETE",
    ),
    Case("ignore beats FILE", v1("ignore: [a]"), ORDER, RETIRE, False),
    Case("ignore above a module spares nothing", v2("ignore: [.]", "{path: a}"), ORDER, RETYPE, True),
    Case(
        "v1beta1 paths start at a root",
        "version: v1beta1\nbuild: {roots: [a]}\nbreaking: {ignore: [order.proto]}",
        ORDER,
        RETYPE,
        False,
    ),
    Case(
        "ignore_only adds up in a subfolder",
        v1("ignore_only: {FIELD_SAME_NAME: [a], FIELD_SAME_JSON_NAME: [a/order.proto]}"),
        ORDER,
        RENAME,
        False,
    ),
    Case("ignore_only keeps to its folder", v1("ignore_only: {FILE: [b]}"), TWO_FILES, RETYPE, True),
    Case("an outer module keeps its level", v2("", NESTED % "use: [WIRE]"), TWO_FILES, RENAME_IN_B, False),
    Case("an inner module keeps the default", v2("", NESTED % "use: [WIRE]"), TWO_FILES, MOVE_FILE, True),
    Case("an outer ignore stops at an inner module", v2("", NESTED % "ignore: [.]"), TWO_FILES, RETYPE, True),
    Case("an empty section inherits", v2("use: [WIRE]", "{path: a, breaking: {use: []}}"), ORDER, RENAME, False),
    Case(
        "a section replaces", v2("use: [WIRE]", "{path: a, breaking: {except: [RPC_NO_DELETE]}}"), ORDER, RENAME, True
    ),
    Case("an unstable package is spared", UNSTABLE, in_package("shop.v1p2beta3"), RETYPE, False),
    Case("a word in a name is not", UNSTABLE, in_package("shop.v1"), ("int32 latest", "string latest"), True),
    Case("a package below an unstable one is not", UNSTABLE, in_package("shop.v1beta1.inner"), RETYPE, True),
    Case(
        "unstable packages are spared by module",
        v2("", NESTED % "ignore_unstable_packages: true"),
        in_package("shop.v1beta1") + "\n// file: b/job.proto\nmessage Job {}",
        RETYPE,
        True,
    ),
]


def write_side(project, case, schema):
    for path in list(project.root.rglob("*.proto")):
        path.unlink()
    project.write("buf.yaml", case.buf_yaml)
    project.schema(".", schema)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_apigold_fails_what_buf_fails(project, case):
    write_side(project, case, case.before)
    project.run("init").expect(0, case.note)
    write_side(project, case, case.before.replace(*case.edit))
    project.run().expect(1 if case.buf_fails or case.note else 3)


@pytest.mark.parametrize(
    "package, stability",
    [
        ("a.v1alpha", "alpha"),
        ("a.v12p3beta4", "beta"),
        ("a.v1testfoo", "test"),
        *((stable, None) for stable in ("a.v1", "v1beta1", "a.v0beta1", "a.v1alphabet", "a.v1beta0", "a.v1p1test")),
    ],
)
def test_stability_is_read_from_the_version_suffix(package, stability):
    assert stability_of(package) == stability


def test_a_second_project_does_not_inherit_the_first_ones_exemptions(project):
    for name, breaking in (("a", "use: [WIRE], except: [FIELD_WIRE_COMPATIBLE_TYPE]"), ("b", "use: [FILE]")):
        project.write(f"{name}/buf.yaml", v1(breaking))
        project.schema(name, f"message Order {{ int32 {name} = 1; }}")
    project.run("init").expect(0)
    for name in "ab":
        project.schema(name, f"message Order {{ string {name} = 1; }}")
    assert [f["file"] for f in project.findings() if f["severity"] == "error"] == ["b/schema.proto"]


def test_a_level_flag_replaces_bufs_use(project):
    project.write("buf.yaml", v2("use: [FILE]"))
    project.schema(".", ORDER)
    project.run("init", "--level", "wire").expect(0)
    project.schema(".", ORDER.replace(*RETIRE))
    project.run().expect(3)


def test_a_flag_for_the_default_level_counts_too(project):
    project.write("buf.yaml", v2("use: [WIRE]"))
    project.schema(".", ORDER)
    project.run("init", "--level", "source").expect(0)
    project.schema(".", ORDER.replace(*RENAME))
    project.run().expect(1, "field-renamed")


def test_the_config_names_what_init_left_out(project):
    project.schema("proto", "message Order {}")
    project.schema("testdata", "message Sample {}")
    project.run("init").expect(0)
    assert "#   testdata/schema.proto: test data\n" in project.read("apigold.toml")
    assert tomllib.loads(project.read("apigold.toml"))["sources"] == ["proto"]


class Killed(BaseException):
    pass


def test_init_can_be_repeated_after_an_interruption_at_any_write(project, monkeypatch):
    lock = '{"definitions": [{"protopath": "x.proto", "def": {"package": {"name": "shop"}, "messages": [%s]}}]}'
    project.write("proto.lock", lock % '{"name": "Order", "fields": [{"id": 7, "name": "old", "type": "bool"}]}')
    for name in "ab":
        project.write(f"{name}/buf.yaml", v1("use: [WIRE]"))
        project.schema(name, f"message Order {{ int32 {name} = 1; }}")
    sources = files_in(project.root)
    real_replace, renames, kill_at = os.replace, [], None

    def replace(source, target):
        if str(target).startswith(str(project.root)):
            renames.append(target)
            if len(renames) == kill_at:
                raise Killed
        real_replace(source, target)

    def written():
        return {name: data for name, data in files_in(project.root).items() if ".apigold-" not in name}

    monkeypatch.setattr(os, "replace", replace)
    project.run("init").expect(0)
    expected, count = written(), len(renames)
    assert "goldens/ledger/shop.-order.pbtxt" in expected
    for kill_at in range(1, count + 1):
        for name in files_in(project.root).keys() - sources.keys():
            (project / name).unlink()
        renames.clear()
        with pytest.raises(Killed):
            project.run("init")
        project.run("init").expect(0)
        assert written() == expected, kill_at
