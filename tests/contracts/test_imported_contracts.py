"""The contracts of an imported type are judged like those of a guarded one."""

import shutil

import pytest
from support import PROTO2, files_in, proto, protoc

# The rules go by the options' names, so these stand-ins declare only what the tests use.
LIBRARIES = f"""
// file: validate.proto
{PROTO2} package buf.validate; import "google/protobuf/descriptor.proto";
message Text {{ optional uint64 max_len = 1; }}
message Rules {{ optional Text string = 1; }}
message Whole {{ repeated string cel_expression = 1; }}
extend google.protobuf.FieldOptions {{ optional Rules field = 50001; }}
extend google.protobuf.MessageOptions {{ optional Whole message = 50001; }}
// file: gogo.proto
{PROTO2} package gogoproto; import "google/protobuf/descriptor.proto";
extend google.protobuf.FieldOptions {{ optional string jsontag = 50002; }}
extend google.protobuf.FileOptions {{ optional bool goproto_getters_all = 50002; }}
// file: others.proto
{PROTO2} package own; import "google/protobuf/descriptor.proto";
extend google.protobuf.FieldOptions {{ optional string column = 50003; }}
// file: nanopb.proto
{PROTO2} import "google/protobuf/descriptor.proto"; message Sizes {{ optional int32 max_size = 1; }}
extend google.protobuf.FieldOptions {{ optional Sizes nanopb = 50004; }}
"""
IMPORTED = ("validate", "gogo", "others", "nanopb", "google/api/field_behavior")
CONFIG = 'sources = ["proto"]\nimport-paths = ["%s"]\n[options]\n"own.column" = "frozen"'
GOLDEN, MARK = "goldens/imports/money.-money.pbtxt", "goldens/imports/OPTIONS"


def money(options="", more=""):
    return f"message Money {{ string code = 1{f' [{options}]' if options else ''}; {more} }}"


def at_most(length):
    return money(f"(buf.validate.field).string.max_len = {length}")


def depend_on(project, body, folder="lib"):
    imports = "".join(f'import "{name}.proto"; ' for name in IMPORTED)
    project.write(f"{folder}/money.proto", proto(f"package money; {imports}{body}"))


def adopt(project, body, folder="lib"):
    project.write("apigold.toml", CONFIG % folder)
    project.schema(folder, LIBRARIES)
    project.write(f"{folder}/nanopb.proto", project.read(f"{folder}/nanopb.proto").replace("package shop;", ""))
    depend_on(project, body, folder)
    project.schema("proto", 'import "money.proto"; message Order { money.Money price = 1; }')
    project.git("init", "-qb", "main")
    project.run("init").expect(0)
    project.commit()


REQUIRED = "(google.api.field_behavior) = REQUIRED"
CEL = 'option (buf.validate.message).cel_expression = "has(this.note)"; %s string note = 2;'


@pytest.mark.parametrize(
    ("before", "after", "rule"),
    [
        (at_most(9), at_most(3), "validation-tightened"),
        (money(), at_most(3), "validation-tightened"),
        (money("", CEL % "optional"), money("", CEL % ""), "validation-tightened"),
        (money(), money(REQUIRED), "field-behavior-tightened"),
        (money(), money("", f"string note = 2 [{REQUIRED}];"), "field-behavior-tightened"),
        (money("(nanopb).max_size = 9"), money("(nanopb).max_size = 3"), "nanopb-limit-lowered"),
        (money(), money('(gogoproto.jsontag) = "c"'), "gogoproto-tag-changed"),
        (money(), "option (gogoproto.goproto_getters_all) = false;" + money(), "gogoproto-code-changed"),
        (money('(own.column) = "a"'), money('(own.column) = "b"'), "option-contract-broken"),
    ],
)
def test_a_tightened_contract_is_a_break_that_can_be_accepted(project, before, after, rule):
    adopt(project, before)
    depend_on(project, after)
    project.run("--update").expect(1, rule, "money.Money")
    project.run("--against", "main").expect(1, rule)
    project.run("--against", "main", "--update", "--accept", "Every record complies").expect(0)
    project.run("--against", "main").expect(0)


@pytest.mark.parametrize("folder", ["lib", "../lib"])
def test_every_kind_of_run_sees_a_first_rule(project, folder):
    adopt(project, money(), folder)
    depend_on(project, at_most(3), folder)
    project.git("add", "-A")
    for flags in ([], ["--staged"], ["--changed", "--against", "main"]):
        project.run(*flags).expect(1, "validation-tightened")
    shutil.rmtree(project / "goldens/imports")
    project.run("--update", "--no-against").expect(0)
    project.run("--against", "main").expect(1, "validation-tightened")


@pytest.mark.parametrize(("after", "code"), [(at_most(20), 3), (money(), 3), (at_most(9) + "message Unused {}", 0)])
def test_a_looser_rule_passes(project, after, code):
    adopt(project, at_most(9))
    depend_on(project, after)
    project.run("--against", "main").expect(code)


@pytest.mark.parametrize(("length", "code"), [(9, 3), (3, 1)])
def test_a_type_that_becomes_guarded_keeps_its_contracts_and_its_built_in_options(project, length, code):
    size = "int64 size = 2 [jstype = JS_STRING];"
    adopt(project, money("(buf.validate.field).string.max_len = 9", size))
    (project / "lib/money.proto").unlink()
    depend_on(project, money(f"(buf.validate.field).string.max_len = {length}", size), "proto")
    project.run("--against", "main").expect(code)


def with_only_the_shape(project, body):
    """Commit the goldens as the first release wrote them."""
    adopt(project, money())
    (project / MARK).unlink()
    depend_on(project, body)
    project.commit()


@pytest.mark.parametrize("body", [at_most(9), money(REQUIRED), money("(nanopb).max_size = 9")])
def test_a_golden_with_only_the_shape_goes_stale_once(project, body):
    with_only_the_shape(project, body)
    project.run("--against", "main").expect(3)
    project.run("--update").expect(0, GOLDEN)
    project.run("--against", "main").expect(0)
    project.run("--changed", "--against", "main").expect(0)
    project.commit()
    depend_on(project, at_most(3))
    project.run().expect(1, "validation-tightened")


def test_a_golden_with_only_the_shape_does_not_vouch_for_options(project):
    with_only_the_shape(project, at_most(9))
    project.run("-v").expect(3, "its custom options cannot be compared")


@pytest.mark.parametrize(("length", "code"), [(3, 1), (20, 0)])
@pytest.mark.parametrize("folder", ["lib", "../lib", "ignored"])
def test_a_base_whose_goldens_have_only_the_shape_is_compiled(project, folder, length, code):
    project.write(".gitignore", "ignored/")
    adopt(project, money(), folder)
    shape = project.read(GOLDEN)
    depend_on(project, at_most(9), folder)
    project.run("--update", "--no-against", "--accept", "Every record complies").expect(0)
    shutil.rmtree(project / "goldens/ledger")
    (project / MARK).unlink()
    project.write(GOLDEN, shape)
    project.commit()
    depend_on(project, at_most(length), folder)
    project.run("--against", "main", "--changed").expect(code or 3)
    project.run("--update", "--no-against").expect(0)
    project.run("--against", "main").expect(code, *["validation-tightened"] * code)
    project.run("--against", "main", "--update", "--accept", "Every record complies").expect(0)
    project.run("--against", "main").expect(0)


def test_the_mark_comes_with_the_first_update_that_writes_anything(project):
    with_only_the_shape(project, money())
    before = files_in(project / "goldens")
    project.run().expect(0)
    project.run("--update").expect(0)
    assert files_in(project / "goldens") == before
    shutil.rmtree(project / "goldens/imports")
    project.run("--update").expect(0, MARK)
    depend_on(project, at_most(3))
    project.run().expect(1, "validation-tightened")


def test_an_update_of_a_part_leaves_no_mark(project):
    with_only_the_shape(project, at_most(9))
    project.schema(
        "proto", '// file: tax.proto\nimport "google/type/date.proto"; message Tax { google.type.Date d = 1; }'
    )
    project.run("--update", "--include", "tax.proto").expect(0)
    project.run().expect(3)


def test_a_golden_with_options_needs_no_mark(project):
    adopt(project, at_most(9))
    (project / MARK).unlink()
    depend_on(project, at_most(3))
    project.run().expect(1, "validation-tightened")


def test_a_descriptor_set_gives_the_same_golden(project):
    adopt(project, at_most(9))
    protoc(project / "proto", f"-I{project / 'lib'}", f"-o{project / 'set.binpb'}", "schema.proto")
    project.run("check", "set.binpb").expect(0)


def test_a_descriptor_set_that_is_an_import_path_keeps_its_contracts(project):
    def pack(body, *flags):
        depend_on(project, body)
        protoc(project / "lib", *flags, f"-o{project / 'money.binpb'}", "money.proto")

    adopt(project, at_most(9))
    project.write("apigold.toml", CONFIG % "money.binpb")
    pack(at_most(9), "--include_imports")
    assert GOLDEN not in project.run("--update").expect(0).out
    pack(at_most(3), "--include_imports")
    project.run().expect(1, "validation-tightened")
    pack(at_most(3))
    project.run().expect(2, "money.binpb!money.proto", "--include_imports")
