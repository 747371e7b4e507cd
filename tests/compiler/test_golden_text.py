"""Golden text: that it is protobuf's own text format, and the same by every route."""

import gzip
import re
import zipfile

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory, text_format
from support import APIGOLD, OLDEST_PROTOBUF, REPOSITORY, files_in, protoc, spawn

from apigold.base.full_names import default_json_name
from apigold.compiler.positions import spans_of
from apigold.compiler.statements import spans_in
from apigold.store.fast_reader import read_dumped
from apigold.store.golden_format import read_golden
from apigold.store.names import OPTIONS_MARK, OPTIONS_MARK_TEXT, message_path

VARIED = REPOSITORY / "tests/varied"
NAMES = ["varied/options.proto", "varied/old.proto", "varied/new.proto", "varied/edition.proto"]


def goldens_from(project, *sources):
    folder = f"goldens{len(list(project.root.glob('goldens*')))}"
    project.run("check", *sources, "--goldens", folder, "--update").expect(0)
    return files_in(project / folder)


def descriptor_set(project, *flags):
    protoc(VARIED, f"-o{project / 'set.binpb'}", *flags, *NAMES)
    return project / "set.binpb"


def reparsed_with_options(data):
    pool = descriptor_pool.DescriptorPool()
    files = descriptor_pb2.FileDescriptorSet.FromString(data).file
    for file in files:
        pool.AddSerializedFile(file.SerializeToString())
    classes = message_factory.GetMessageClassesForFiles([file.name for file in files], pool)
    return classes["google.protobuf.FileDescriptorSet"].FromString(data), pool


def test_message_goldens_are_what_text_format_prints(project):
    files, _ = reparsed_with_options(descriptor_set(project, "--include_imports").read_bytes())
    goldens = goldens_from(project, VARIED)
    messages = [("varied", message) for file in files.file if file.name in NAMES for message in file.message_type]
    for scope, message in messages:
        messages += [(f"{scope}.{message.name}", nested) for nested in message.nested_type]
        for field in (*message.field, *message.extension):
            if field.json_name == default_json_name(field.name):
                field.ClearField("json_name")
    assert len(messages) == sum("/" not in path for path in goldens) - 1 > 8
    for scope, message in messages:
        body = text_format.MessageToString(
            message, as_utf8=True, indent=4, descriptor_pool=descriptor_pool.DescriptorPool()
        )
        name = f"{scope}.{message.name}"
        assert goldens[message_path(name)].decode() == f'path: "{name}"\ntf_proto {{\n  descriptor {{\n{body}  }}\n}}\n'


def test_file_names():
    assert message_path("tensorflow.GPUOptions.Experimental") == "tensorflow.-g-p-u-options.-experimental.pbtxt"


@pytest.mark.parametrize(
    "flags", [[], ["--include_imports"], ["--include_imports", "--retain_options", "--include_source_info"]]
)
def test_descriptor_sets_give_the_same_bytes(project, flags):
    assert goldens_from(project, descriptor_set(project, *flags), "--include", "varied/**") == goldens_from(
        project, VARIED
    )


def test_other_spellings_of_a_descriptor_set_give_the_same_bytes(project):
    expected, data = goldens_from(project, VARIED), descriptor_set(project, "--include_imports").read_bytes()
    files, pool = reparsed_with_options(data)
    defaults = [
        field for file in files.file for m in file.message_type for field in m.field if field.default_value == "0.1"
    ]
    defaults[0].default_value = "0.10000000149011612"  # As buf spells it.
    # A newer descriptor.proto may use names that an older runtime lacks.
    files.file.remove(next(file for file in files.file if file.name == "google/protobuf/descriptor.proto"))
    spellings = {
        "set.json": json_format.MessageToJson(files, descriptor_pool=pool),
        "set.txtpb": text_format.MessageToString(files, descriptor_pool=descriptor_pool.DescriptorPool()),
        "set.binpb.gz": gzip.compress(data),
    }
    if OLDEST_PROTOBUF:
        project.run("check", project.write("set.json", spellings.pop("set.json"))).expect(2, "upgrade protobuf")
    for name, content in spellings.items():
        assert goldens_from(project, project.write(name, content), "--include", "varied/**") == expected, name
    spawn(*APIGOLD, "check", "-", "--include", "varied/**", "--goldens", "goldens0", stdin=data).expect(0)


def test_generated_python_gives_the_same_bytes_and_is_not_run(project):
    expected = goldens_from(project, VARIED)
    (project / "gen").mkdir()
    protoc(VARIED, f"--python_out={project / 'gen'}", *NAMES)
    if not OLDEST_PROTOBUF:
        spawn(*APIGOLD, "check", "py:varied", "--goldens", "../goldens0", cwd=project / "gen").expect(0)
    with zipfile.ZipFile(project / "varied.whl", "w") as wheel:
        for path in (project / "gen").rglob("*_pb2.py"):
            path.write_text(path.read_text() + "\nopen('ran', 'w')\n")
            wheel.write(path, f"varied/{path.name}")
    assert goldens_from(project, "gen") == goldens_from(project, "varied.whl") == expected
    assert not (project / "ran").exists()


def test_old_style_generated_python(project):
    file = descriptor_pb2.FileDescriptorProto(name="old.proto", package="old", message_type=[{"name": "M"}])
    literal = ascii(file.SerializeToString().decode("latin-1"))
    project.write(
        "old_pb2.py", f"DESCRIPTOR = _descriptor.FileDescriptor(name='old.proto', serialized_pb=_b({literal}))"
    )
    project.run("dump", "old_pb2.py", "--message", "old.M").expect(0, 'path: "old.M"\ntf_proto {')


def test_the_pure_python_runtime_gives_the_same_bytes(project):
    pure = {"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": "python"}
    spawn(*APIGOLD, "check", VARIED, "--goldens", "pure", "--update", "--no-cache", env=pure).expect(0)
    assert files_in(project / "pure") == goldens_from(project, VARIED)


def test_todays_goldens_are_the_released_bytes(project):
    """This is also what holds every supported protobuf to the same bytes."""
    released = {
        name: data
        for name, data in files_in(VARIED.parent / "format-1/goldens").items()
        if not name.startswith("ledger/")
    }
    today, money = goldens_from(project, VARIED), "imports/google.type.-money.pbtxt"
    # An imported type's golden has gained its file's options for generated names. One without them stays current.
    today[money], count = re.subn(rb"(?m)^  options {\n(    (?:go|java)_\w+: .*\n)+  }\n", b"", today[money])
    assert count == 1
    assert today == released | {OPTIONS_MARK: OPTIONS_MARK_TEXT}


def test_a_descriptor_set_without_an_import_that_matters(project):
    protoc(VARIED, f"-o{project / 'set.binpb'}", "varied/new.proto")
    project.run("check", "set.binpb").expect(2, "varied/options.proto", "--include_imports")
    project.run("check", "set.binpb", "-I", VARIED).expect(3)


def test_buf_yaml_names_roots_and_excludes(project):
    project.write(
        "buf.yaml", "version: v2\nmodules:\n  - path: api\n    excludes: [api/draft]\ndeps: [buf.build/acme/x]\n"
    )
    project.schema("api", "// file: shop/a.proto\nmessage A {}\n// file: draft/b.proto\nbroken")
    assert project.report()["stale"] == ["goldens/FORMAT", "goldens/files/shop/a.proto.pbtxt", "goldens/shop.-a.pbtxt"]
    project.schema("api", '// file: shop/a.proto\nimport "acme/x.proto";')
    project.run().expect(2, "acme/x.proto", "buf dep update")


def test_clutter_is_skipped(shop):
    shop.git("init", "-q")
    shop.write(".gitignore", "build/\n")
    shop.write("proto/env/pyvenv.cfg", "")
    for folder in (".hidden", "node_modules", "build", "env/lib"):
        shop.write(f"proto/{folder}/broken.proto", "broken")
    shop.run().expect(0)


def test_the_projects_goldens_guard_its_example():
    spawn(*APIGOLD, cwd=REPOSITORY).expect(0, "Goldens are current")


def test_the_quick_reader_of_fresh_goldens_agrees_with_the_parser(project):
    project.run("check", VARIED, "--update").expect(0)
    goldens = {path: data for path, data in files_in(project / "goldens").items() if path.endswith(".pbtxt")}
    assert len(goldens) > 10
    for path, data in goldens.items():
        assert read_dumped(data) == read_golden(path, data, path), path


AWKWARD = """syntax = "proto2"; import "google/protobuf/descriptor.proto";
extend google.protobuf.FieldOptions { optional .a.b.M m = 5000; } /* message No { */ package a . b;
option java_package = "x;{" ; // }
message /* é */ M {\toptional\tint32 n = 1 [(m) = { list: [{s: "}"}, {}]; s: '{' }, deprecated = true];
  optional string s = 2 [default = "a//b=;"]; repeated M list = 3; map < string , M > by_name = 4;;
  repeated group Part = 5 [(m) = {}] { optional int32 option_a = 1; }
  oneof choice { bool yes = 6; group No = 7 {} } reserved 8; extensions 100 to 200 [verification = UNVERIFIED];
  extend M { optional bool inner = 100; } enum E { option allow_alias = true; A = -1; B = -1; reserved "C"; }
}
service S { rpc One(M) returns (stream M); rpc Two (.a.b.M) returns (M) { option deprecated = true; }; }
"""


def test_positions_are_those_that_protoc_gives(project):
    project.write("awkward.proto", AWKWARD)
    names = ["awkward.proto", *(path.relative_to(VARIED).as_posix() for path in VARIED.rglob("*.proto"))]
    protoc(VARIED, f"-I{project.root}", "-oset.binpb", "--include_source_info", *names)
    for file in descriptor_pb2.FileDescriptorSet.FromString((project / "set.binpb").read_bytes()).file:
        source = (project / file.name if file.name == "awkward.proto" else VARIED / file.name).read_bytes()
        expected = spans_of(file)
        assert expected and spans_in(source, expected) == expected, file.name
