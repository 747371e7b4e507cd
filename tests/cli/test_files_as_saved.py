"""Ordinary files give the clean result, and what cannot be read names its cause."""

import os
import re

import pytest
from google.protobuf import descriptor_pb2
from support import ORDER, ORDER_GOLDEN, ORDER_LEDGER, Project, files_in, proto

SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "no final newline": lambda text: text.rstrip("\n").encode(),
}
DAMAGED = {
    "merge conflict": (lambda text: f"{text}<<<<<<< HEAD\n=======\n>>>>>>> main\n", "conflict markers"),
    "title": (lambda text: f"Order schema at main\n{text}", ""),
    "utf-16": (lambda text: text.encode("utf-16"), "save text as UTF-8"),
    "lfs": (lambda text: "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "Git LFS"),
}
KINDS = [ORDER, ORDER_GOLDEN, "goldens/files/shop/order.proto.pbtxt", ORDER_LEDGER, "goldens/FORMAT", "apigold.toml"]


@pytest.fixture
def full(shop):
    """With a ledger, so that there is one file of every kind."""
    shop.order('int64 total = 1; reserved 2; reserved "note";')
    shop.run("--update", "--accept", "Nobody reads notes").expect(0)
    return shop


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_another_way_of_saving_is_no_change(full, save):
    for path in KINDS:
        full.write(path, save(full.read(path)))
    before = files_in(full.root)
    full.run("--update").expect(0, "Goldens are current")
    assert files_in(full.root) == before
    full.order("int32 total = 1; bool gift = 2;")
    full.write(ORDER, save(full.read(ORDER)))
    full.run().expect(1, "order.proto:4:3", "int32 total = 1;", "field-number-reused")


def test_comments_spacing_and_a_redundant_json_name_are_no_change(shop):
    respelled = (
        shop.read(ORDER_GOLDEN).replace("number: 1", "json_name: 'total' # As it was.\n\tnumber:1").replace("  ", "")
    )
    shop.write(ORDER_GOLDEN, respelled)
    shop.write(ORDER, "// café\n".encode("latin-1") + (shop / ORDER).read_bytes())
    shop.run("--update").expect(0, "Goldens are current")
    assert shop.read(ORDER_GOLDEN) == respelled


def test_awkward_paths(tmp_path):
    project = Project(tmp_path / "my café=1")
    project.write("-pro to/-é x.proto", 'syntax = "proto3"; message Foo { int64 a = 1; }')
    project.git("init", "-q")
    project.run("check", "-pro to", "--goldens=-g", "--update").expect(0, "-g/-foo.pbtxt")
    project.commit()
    project.write("-pro to/-é x.proto", 'syntax = "proto3"; message Foo { int32 a = 1; }')
    project.run("check", "-pro to", "--goldens", "-g", "--against", "HEAD").expect(1, "-é x.proto:1:34")
    Project(project / "-g").run("diff", "-foo.pbtxt", "../-pro to").expect(1, "field-type-changed")


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_symlinked_folders_without_loops(branch):
    branch.write("elsewhere/user.proto", proto("message User { int64 id = 1; }"))
    (branch / "proto/linked").symlink_to("../elsewhere")
    (branch / "elsewhere/loop").symlink_to("../proto")
    (branch / "proto/shop/up").symlink_to("..")
    assert branch.report("--update")["created"] == ["goldens/files/linked/user.proto.pbtxt", "goldens/shop.-user.pbtxt"]
    branch.commit()
    branch.run("--staged").expect(0)


@pytest.mark.parametrize("path", KINDS)
@pytest.mark.parametrize(("damage", "cause"), DAMAGED.values(), ids=DAMAGED)
def test_an_accident_is_named_with_file_and_line(full, path, damage, cause):
    full.write(path, damage(full.read(path)))
    before = files_in(full.root)
    error = full.run("--update", "--accept", "anything").expect(
        0 if (path, cause) == (ORDER_LEDGER, "conflict markers") else 2
    )
    if error.code:
        assert re.search(rf"{re.escape(path)}(:\d+)+: ", error.err) and (cause in error.err or path.endswith("FORMAT"))
        assert files_in(full.root) == before


@pytest.mark.parametrize("path", KINDS[1:3])
def test_a_golden_cut_short_anywhere_is_never_taken_for_a_new_one(shop, path):
    whole = shop.read(path).rstrip()
    for length in range(0, len(whole), 7):
        shop.write(path, whole[:length])
        assert re.search(rf"{re.escape(path)}:\d+: ", shop.run().expect(2).err)


@pytest.mark.parametrize("path", ["go.mod", "pyproject.toml", "proto/shop/order.options"])
def test_a_utf16_file_is_never_read_as_an_empty_one(shop, path):
    (shop / "apigold.toml").unlink()
    shop.write(ORDER, shop.read(ORDER) + ('import "example.com/money/amount.proto";' if path == "go.mod" else ""))
    shop.write(path, "# Some text.\n".encode("utf-16"))
    shop.run().expect(2, path, "save text as UTF-8")


def test_an_empty_golden_of_a_removed_message_is_not_overlooked(shop):
    shop.write(ORDER_GOLDEN, "")
    shop.write(ORDER, proto("message Other {}"))
    shop.run().expect(2, "empty")


@pytest.mark.parametrize(
    ("path", "content", "phrase"),
    [
        ("goldens/FORMAT", "2\n", "format 2"),
        (
            ORDER_GOLDEN,
            'path: "shop.Other"\ntf_proto { descriptor { name: "Other" } }',
            "the file name says shop.Order",
        ),
        ("apigold.toml", 'exlude = ["x"]', "did you mean exclude?"),
        ("apigold.toml", 'level = "JSON"', "did you mean json?"),
        ("apigold.toml", "update = true", "not a setting"),
        ("apigold.toml", 'sources = "proto"', "must be a list"),
        ("apigold.toml", '[severity]\nfield-retierd = "error"', "did you mean field-retired?"),
        ("apigold.toml", 'sources = ["prot"]', "did you mean proto?"),
        (ORDER, proto(f"message {'A' * 130} {{}}"), "255 bytes"),
        (ORDER, 'edition = "2099";', "upgrade"),
    ],
)
def test_the_cause_is_named(shop, path, content, phrase):
    shop.write(path, content)
    shop.run().expect(2, phrase)


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ("chek", "did you mean check?"),
        ("proto", "apigold check proto"),
        ("--updaet", "did you mean --update?"),
        ("update", "did you mean --update?"),
        ("--report json=proto/shop/order.proto", "not written over a schema"),
        ("--up", "unknown flag"),
        ("--level wier", "did you mean wire?"),
        ("--report htlm=x", "did you mean html?"),
        ("diff a", "two sources"),
        ("diff a b --update", "belongs to `apigold check`"),
        ("dump --message Order", "did you mean shop.Order?"),
        ("--against main", "not in a git repository"),
    ],
)
def test_a_mistyped_command_line(shop, arguments, phrase):
    shop.run(*arguments.split()).expect(2, phrase)


def test_a_missing_import_names_the_path_that_would_find_it(shop):
    shop.write("third_party/deps/v/money.proto", proto("package v; message Money {}"))
    shop.write(ORDER, shop.read(ORDER) + 'import "v/money.proto";\n')
    shop.run().expect(2, f"{ORDER}:7:1", "-I third_party/deps")


def test_an_emptied_import_is_named(shop):
    shop.write("proto/user.proto", proto('import "shop/order.proto"; message User { Order last = 1; }'))
    shop.write(ORDER, "")
    shop.run().expect(2, f"{ORDER}, which is empty")


def test_pyproject_is_found_upward_and_flags_win(shop):
    (shop / "apigold.toml").unlink()
    shop.write("pyproject.toml", '[tool.apigold]\nsources = ["proto"]\nlevel = "wire"\n')
    shop.order("int64 sum = 1; string note = 2;")
    Project(shop / "proto/shop").run().expect(3)
    Project(shop / "proto/shop").run("--level", "json").expect(1)


@pytest.mark.parametrize(
    "file",
    [
        {"name": "../../out.proto"},
        {"name": "/out.proto"},
        {"name": "a.proto", "message_type": [{"name": "../out"}]},
        {"name": "a.proto", "package": "a/.."},
    ],
)
def test_no_descriptor_decides_a_path_outside_the_goldens(project, tmp_path, file):
    project.write("set.binpb", descriptor_pb2.FileDescriptorSet(file=[file]).SerializeToString())
    project.run("check", "set.binpb", "--update").expect(2, "set.binpb")
    assert list(files_in(tmp_path)) == ["project/set.binpb"]


def test_every_spelling_of_text_format_reads_the_same(shop):
    shop.order(
        "optional int64 total = 1 [deprecated = true, jstype = JS_STRING]; E e = 16;", "enum E { Z = 0; N = -9; }"
    )
    shop.run("--update", "--accept", "new").expect(0)
    respellings = {
        "number: 16": "number: 0x10",
        "number: -9": "number: - 011",
        "label: LABEL_OPTIONAL": "label: 1",
        "deprecated: true": "deprecated: t",
        "jstype: JS_STRING": "jstype: 1",
        "proto3_optional: true": "proto3_optional: True;",
        '".shop.E"': "'.sh' # In two parts.\n '\\x6fp.E'",
        'package: "shop"': "package: 'sh' 'op'",
        "tf_proto {": "tf_proto # A comment.\n:\f{",
    }
    for path in (shop / "goldens").rglob("*.pbtxt"):
        content = path.read_text()
        for plain, other in respellings.items():
            content = content.replace(plain, other)
        path.write_text(content)
    shop.run().expect(0)
    shop.run("diff", "goldens", "proto").expect(0, "No changes")


@pytest.mark.parametrize(
    ("content", "name"), [(b"\x28\xb5\x2f\xfd\0", "zstd"), (b"file:\n  - name: a.proto\n", "YAML")]
)
def test_images_that_are_not_read_are_refused_by_name(project, content, name):
    project.write("image", content)
    project.run("check", "image").expect(2, name, ".binpb")
