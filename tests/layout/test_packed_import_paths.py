"""A jar, a wheel or a descriptor set serves as an import path."""

import pytest
from build_layouts import AMOUNT, adopt, amount, jar, order
from google.protobuf import descriptor_pb2
from support import Project, proto, protoc, skip_unless_supported

from apigold.files.cache import Cache
from apigold.files.disk import DiskTree
from apigold.layout.descriptor_folder import DescriptorFolder


def descriptor_set(folder, source):
    folder.write(AMOUNT, source)
    protoc(folder.root, "--include_imports", f"-o{folder / 'set'}", AMOUNT)
    return (folder / "set").read_bytes()


@pytest.mark.parametrize("place", ["lib", "../lib"])
@pytest.mark.parametrize("name", ["money.jar", "money-1.0-py3-none-any.whl", "money.binpb"])
def test_a_packed_import_path_serves_its_files_and_a_change_to_them_is_judged(project, tmp_path, name, place):
    def pack(kind):
        is_set = name.endswith(".binpb")
        data = descriptor_set(Project(tmp_path / "set"), amount(kind)) if is_set else jar({AMOUNT: amount(kind)})
        return project.write(f"{place}/{name}", data)

    order(project)
    pack("int64")
    adopt(project, "-I", f"{place}/{name}")
    project.run("--staged").expect(0)
    packed = pack("string")
    project.run().expect(1, "money.Amount.units")
    project.run("--changed", "--against", "main").expect(1, "money.Amount.units")
    packed.unlink()
    project.run().expect(0 if place == "../lib" else 2)


@pytest.mark.parametrize(("name", "cause"), [("a.jar", "not a readable archive"), ("a.txt", "must be a folder, a jar")])
def test_a_file_that_is_none_of_these_is_named(project, name, cause):
    order(project)
    project.write(name, "Not Found")
    project.run("init", "-I", name).expect(2, name, cause)


SOURCES = {
    "proto2": r"""syntax = "proto2"; import public "google/protobuf/any.proto"; option java_package = "a\"b";
      message A {
        required string s = 1 [default = "é\n\"", json_name = "S"]; optional bytes b = 2 [default = "\000\377'"];
        optional double d = 3 [default = -inf]; repeated int32 p = 4 [packed = true, deprecated = true];
        optional E e = 5 [default = B]; repeated group G = 6 { optional A a = 1; }
        oneof o { int32 x = 7; group H = 8 {} } map<string, E> m = 9;
        extensions 100 to max; reserved 20 to 30; reserved "old"; extend A { optional A self = 100; }
      }
      enum E { option allow_alias = true; Z = 0; B = -1; C = -1 [deprecated = true]; reserved 5 to max; reserved "D"; }
      extend A { optional group Extra = 101 {} }
      service S { rpc R(stream A) returns (A); }""",
    "custom options": r"""syntax = "proto2"; import "google/protobuf/descriptor.proto";
      import "google/protobuf/duration.proto"; option (tags) = "a"; option (tags) = "é\"";
      message Rule { optional google.protobuf.Duration wait = 1; repeated bytes raw = 2; extensions 10; }
      extend Rule { optional E kind = 10; } enum E { Z = 0 [(A.weight) = -inf]; }
      extend google.protobuf.FileOptions { repeated string tags = 50000; }
      extend google.protobuf.FieldOptions { optional Rule rule = 50000; }
      message A {
        extend google.protobuf.EnumValueOptions { optional double weight = 50000; }
        optional int32 a = 1 [(rule) = { wait { seconds: 1 } raw: "\377" [shop.kind]: Z }];
        optional int32 b = 2 [(rule) = {}];
      }""",
    "features": """edition = "2023"; import "google/protobuf/cpp_features.proto";
      message A { string a = 1 [features.(pb.cpp).string_type = VIEW]; }""",
    "proto3": "message A { optional int32 a = 1; oneof o { A b = 2; } repeated A c = 3; enum E { Z = 0; } E e = 4; }",
    "editions": """edition = "2023"; option features.field_presence = IMPLICIT;
      message A { A a = 1 [features.message_encoding = DELIMITED]; repeated int32 b = 2; reserved old; }""",
}


@pytest.mark.parametrize("syntax", SOURCES)
def test_the_text_of_a_descriptor_compiles_to_that_descriptor(tmp_path, syntax):
    skip_unless_supported(SOURCES[syntax])
    first = descriptor_set(Project(tmp_path / "first"), proto(SOURCES[syntax]))
    printed = DescriptorFolder(str(tmp_path / "first/set"), DiskTree(Cache(None))).read(AMOUNT)
    sets = [
        descriptor_pb2.FileDescriptorSet.FromString(data)
        for data in (first, descriptor_set(Project(tmp_path / "second"), printed))
    ]
    for each in sets:  # A group is printed with its field, which may change the order of declarations.
        each.file[-1].message_type.sort(key=lambda message: message.name)
    assert sets[0] == sets[1]


def test_a_standard_option_that_protoc_has_since_dropped_is_left_out(tmp_path):
    files = descriptor_pb2.FileDescriptorSet.FromString(descriptor_set(Project(tmp_path / "made"), amount("int64")))
    files.file[0].options.MergeFromString(b"\xd0\x02\x01")  # This is number 42, once `php_generic_services = true`.
    (tmp_path / "set").write_bytes(files.SerializeToString())
    assert b"int64" in DescriptorFolder(str(tmp_path / "set"), DiskTree(Cache(None))).read(AMOUNT)
