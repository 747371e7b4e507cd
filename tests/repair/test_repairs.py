"""Each kind of repair turns an edited schema into the expected text, after which the check passes."""

from typing import NamedTuple

import pytest
from support import EDITION_2023, PROTO2, proto, skip_unless_supported

TIME = 'import "google/protobuf/timestamp.proto";'


class Case(NamedTuple):
    before: str
    edited: str
    repaired: str
    level: str = "source"


def message(before, edited, repaired, level="source", syntax="", keyword="message"):
    return Case(*(f"{syntax}{keyword} M {{ {body} }}" for body in (before, edited, repaired)), level)


def enum(before, edited, repaired, level="source", syntax=""):
    return message(before, edited, repaired, level, syntax, "enum")


CASES = {
    "reused number": message(
        before="bool a = 1; string b = 2;",
        edited="bool a = 1; bool c = 2;",
        repaired='bool a = 1; bool c = 3; reserved 2; reserved "b";',
        level="json",
    ),
    "reused number of a field in use": message(
        before="bool a = 1; string b = 2;",
        edited="bool a = 1; bool c = 2;",
        repaired="bool a = 1; string b = 2 [deprecated = true]; bool c = 3;",
    ),
    "reused number of a deprecated field": message(
        before="string b = 1 [deprecated = true];",
        edited="string c = 1;",
        repaired='string c = 2; reserved 1; reserved "b";',
    ),
    "reused number, both required": message(
        before="required string b = 1;",
        edited="required bool c = 1;",
        repaired="required string b = 1 [deprecated = true]; optional bool c = 2;",
        level="wire",
        syntax=PROTO2,
    ),
    "insertion into a oneof, before a map": message(
        before="oneof o { bool a = 1; bool b = 2; } map<string, bool> m = 3;",
        edited="oneof o { bool a = 1; bool x = 2; bool b = 3; } map<string, bool> m = 4;",
        repaired="oneof o { bool a = 1; bool x = 4; bool b = 2; } map<string, bool> m = 3;",
    ),
    "sort": message(
        before="bool c = 1; bool a = 2; bool b = 3;",
        edited="bool a = 1; bool b = 2; bool c = 3;",
        repaired="bool a = 2; bool b = 3; bool c = 1;",
    ),
    "gap closed after a deletion": message(
        before="bool a = 1; bool b = 2; bool c = 3;",
        edited="bool a = 1; bool c = 2;",
        repaired='bool a = 1; bool c = 3; reserved 2; reserved "b";',
        level="json",
    ),
    "moved, with the old number reserved": message(
        before="bool a = 1;", edited="bool a = 0x2; reserved 1;", repaired="bool a = 1;"
    ),
    "comments inside statements": message(
        before="bool a = 1; reserved 2 to 9;",
        edited="bool /* = 7 */ x = /* 8 */ 9 /* ; */; bool a = 1; reserved 2 /* old */ to 8;",
        repaired="bool /* = 7 */ x = /* 8 */ 10 /* ; */; bool a = 1; reserved 2 to 9 /* old */;",
    ),
    "range cut in the middle": message(
        before="reserved 1 to 9, 20;",
        edited="reserved 1 to 4, 6 to 9, 20; bool x = 5;",
        repaired="reserved 1 to 9, 20; bool x = 10;",
    ),
    "range laid over an old field": message(
        before="bool a = 3;", edited="bool a = 3; reserved 1 to 5;", repaired="bool a = 3; reserved 1 to 2, 4 to 5;"
    ),
    "extension range and protobuf's own numbers": message(
        before="reserved 1 to 9; extensions 10 to 18999;",
        edited="reserved 1 to 9; extensions 10 to 18999; optional bool x = 1;",
        repaired="reserved 1 to 9; extensions 10 to 18999; optional bool x = 20000;",
        syntax=PROTO2,
    ),
    "type, with options": message(
        before='int32 a = 1 [json_name = "n"];',
        edited='string a = 1 [json_name = "n"];',
        repaired='int32 a = 1 [json_name = "n", deprecated = true]; string a_v2 = 2 [json_name = "aV2"];',
    ),
    "type and number": message(
        before="int32 a = 1; bool b = 2;",
        edited="bool x = 1; string a = 2; bool b = 3;",
        repaired="bool x = 3; int32 a = 1 [deprecated = true]; string a_v2 = 4; bool b = 2;",
    ),
    "type, where the first name would clash": message(
        before="int32 a = 1; int32 a_v2_count = 2;",
        edited="repeated string a = 1; int32 a_v2_count = 2;",
        repaired="int32 a = 1 [deprecated = true]; repeated string a_v3 = 3; int32 a_v2_count = 2;",
    ),
    "type of a map": message(
        before="map<int32, M> m = 1;",
        edited="map<string, M> m = 1;",
        repaired="map<int32, M> m = 1 [deprecated = true]; map<string, M> m_v2 = 2;",
    ),
    "type in a oneof": message(
        before="oneof o { int32 a = 1; }",
        edited="oneof o { string a = 1; }",
        repaired="oneof o { int32 a = 1 [deprecated = true]; string a_v2 = 2; }",
    ),
    "type of a required field in an edition": message(
        before="int32 a = 1 [features.field_presence = LEGACY_REQUIRED];",
        edited="string a = 1 [features.field_presence = LEGACY_REQUIRED];",
        repaired="int32 a = 1 [deprecated = true, features.field_presence = LEGACY_REQUIRED]; "
        "string a_v2 = 2 [features.field_presence = EXPLICIT];",
        syntax=EDITION_2023,
    ),
    "label of a group": message(
        before="optional group Line = 1 { optional bool a = 2; }",
        edited="repeated group Line = 1 { optional bool a = 2; }",
        repaired="optional group Line = 1 [deprecated = true] { optional bool a = 2; } "
        "repeated group Line_v2 = 2 { optional bool a = 2; }",
        syntax=PROTO2,
    ),
    "label that became required": message(
        before="optional bool a = 1;", edited="required bool a = 1;", repaired="optional bool a = 1;", syntax=PROTO2
    ),
    "deleted and reserved while in use": message(
        before="bool a = 1; bool b = 2; reserved 7;",
        edited='bool a = 1; reserved 2, 7; reserved "b";',
        repaired="bool a = 1; bool b = 2 [deprecated = true]; reserved 7;",
    ),
    "deleted with its oneof": message(
        before="bool a = 1; oneof o { bool b = 2; bool c = 3; }",
        edited="bool a = 1;",
        repaired="bool a = 1; oneof o { bool b = 2 [deprecated = true]; bool c = 3 [deprecated = true]; }",
    ),
    "deleted with its import": Case(
        before=TIME + "\nmessage M { google.protobuf.Timestamp at = 1; }",
        edited="message M { }",
        repaired=TIME + "\nmessage M { google.protobuf.Timestamp at = 1 [deprecated = true]; }",
    ),
    "nested types": message(
        before="message N { bool a = 1; enum E { Z = 0; A = 1; } }",
        edited="message N { bool x = 1; bool a = 2; enum E { Z = 0; X = 1; A = 2; } }",
        repaired="message N { bool x = 2; bool a = 1; enum E { Z = 0; X = 2; A = 1; } }",
    ),
    "renumbered extension": Case(
        *(PROTO2 + f"message M {{ extensions 5 to 9; }} extend M {{ optional bool e = {n}; }}" for n in (5, 6, 5))
    ),
    "value inserted as the zero": enum(
        before="A = 0; B = 1;", edited="Z = 0; A = 1; B = 2;", repaired="A = 0; Z = 2; B = 1;"
    ),
    "values with aliases": enum(
        before="option allow_alias = true; Z = 0; A = 1; B = 1;",
        edited="option allow_alias = true; Z = 0; X = 1; A = 2; B = 2;",
        repaired="option allow_alias = true; Z = 0; X = 2; A = 1; B = 1;",
    ),
    "negative values": enum(before="Z = 0; A = -1;", edited="Z = 0; X = -1; A = -2;", repaired="Z = 0; X = 1; A = -1;"),
    "value in a reserved range": enum(
        before="Z = 0; reserved 1 to 3;",
        edited="Z = 0; X = 3; reserved 1 to 2;",
        repaired="Z = 0; X = 4; reserved 1 to 3;",
    ),
    "deleted value": enum(
        before="Z = 0; A = 1; B = 2;", edited="Z = 0; B = 2;", repaired="Z = 0; A = 1 [deprecated = true]; B = 2;"
    ),
    "new types that use what they reserve": Case(
        before="message M {}",
        edited="message M { } enum E { Z = 0; A = 1; reserved 1; } message N { bool b = 1; reserved 1; }",
        repaired="message M { } enum E { Z = 0; A = 2; reserved 1; } message N { bool b = 2; reserved 1; }",
    ),
    "deleted zero": enum(
        before="Z = 0; A = 1;", edited="A = 0;", repaired="Z = 0 [deprecated = true]; A = 1;", level="json"
    ),
    "reused number of a deprecated value": enum(
        before="Z = 0; A = 1 [deprecated = true];",
        edited="Z = 0; X = 1;",
        repaired='Z = 0; X = 2; reserved 1; reserved "A";',
    ),
    "value that became an alias": enum(
        before="Z = 0; A = 1; B = 2;",
        edited="option allow_alias = true; Z = 0; A = 1; B = 1;",
        repaired="Z = 0; A = 1; B = 2;",
    ),
    "alias that got its own number": enum(
        before="option allow_alias = true; Z = 0; A = 1; B = 1;",
        edited="Z = 0; A = 1; B = 2;",
        repaired="option allow_alias = true; Z = 0; A = 1; B = 1;",
    ),
    "deleted with its alias": enum(
        before="option allow_alias = true; Z = 0; A = 1; B = 1;",
        edited="Z = 0;",
        repaired="option allow_alias = true; Z = 0; A = 1 [deprecated = true]; B = 1 [deprecated = true];",
    ),
    "type whose short name means another": message(
        before="message M {} .shop.M a = 1; map<bool, .shop.M> m = 2; M inner = 3;",
        edited="message M {}",
        repaired="message M {} .shop.M a = 1 [deprecated = true]; map<bool, .shop.M> m = 2 [deprecated = true]; "
        "M inner = 3 [deprecated = true];",
    ),
    "type whose package is hidden by a nearer one": Case(
        *(
            f"package shop.google; {TIME} message M {{ bool a = 1; {field}}}"
            for field in (
                ".google.protobuf.Timestamp at = 2; ",
                "",
                ".google.protobuf.Timestamp at = 2 [deprecated = true]; ",
            )
        )
    ),
    "gap closed in an edition's enum": enum(
        before="Z = 0; A = 1; B = 2;",
        edited="Z = 0; B = 1;",
        repaired="Z = 0; B = 2; reserved 1; reserved A;",
        level="json",
        syntax=EDITION_2023,
    ),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_one_run_repairs_it(project, case):
    skip_unless_supported(case.before)
    project.write("apigold.toml", f'level = "{case.level}"')
    project.write("a.proto", proto(case.before))
    project.run("--update").expect(0)
    project.write("a.proto", proto(case.edited))
    result = project.run("--fix")
    assert project.read("a.proto") == proto(case.repaired), result.out + result.err
    assert result.code in (0, 3), result.out


def test_a_restored_field_imports_the_file_that_its_type_moved_to(project):
    project.write("apigold.toml", 'level = "wire"')
    project.write("a.proto", proto("message Item {} message M { Item a = 1; }"))
    project.run("--update").expect(0)
    project.write("a.proto", proto("message M { bool a = 1; }"))
    project.write("item.proto", proto("message Item {}"))
    project.run("--fix").expect(3, "with the import of item.proto")


def test_a_successor_gets_its_own_go_name_and_struct_tags(project):
    def field(declared, go_name, key, more=""):
        return (
            f'{declared} [(gogoproto.customname) = "{go_name}", (gogoproto.jsontag) = "{key},omitempty", '
            rf'(gogoproto.moretags) = "yaml:\"{key}\" validate:\"required\""{more}];'
        )

    options = "optional string customname = 65004; optional string jsontag = 65005; optional string moretags = 65006;"
    header = f'{PROTO2} package gogoproto; import "google/protobuf/descriptor.proto";'
    project.write("gogo.proto", f"{header} extend google.protobuf.FieldOptions {{ {options} }}")
    source = proto('import "gogo.proto"; message M { %s }')
    project.write("a.proto", source % field("int32 id = 1", "ID", "key"))
    project.run("--update").expect(0)
    project.write("a.proto", source % field("string id = 1", "ID", "key"))
    project.run("--fix").expect(3)
    old, new = field("int32 id = 1", "ID", "key", ", deprecated = true"), field("string id_v2 = 2", "IDV2", "key_v2")
    assert project.read("a.proto") == source % f"{old} {new}"


LAID_OUT = Case(
    before="message M {\n\tint32 a = 1;\n\toneof o {\n\t\tbool b = 2;\n\t}\n\tbool c = 3;\n}\n"
    "enum E {\n\tZ = 0;\n\tA = 1;\n}",
    edited='message M {\n\t// Größe\n\t/* in\n\t cm */\n\tstring a = 1; // text\n\treserved "c";\n}\n'
    "enum E {\n\tX = 0;\n\t// none\n\tZ = 1; // zero\n\tA = 2;\n}",
    repaired="message M {\n\tint32 a = 1 [deprecated = true];\n\t// Größe\n\t/* in\n\t cm */\n"
    "\tstring a_v2 = 4; // text\n\toneof o {\n\t\tbool b = 2 [deprecated = true];\n\t}\n"
    "\tbool c = 3 [deprecated = true];\n}\nenum E {\n\t// none\n\tZ = 0; // zero\n\tX = 2;\n\tA = 1;\n}",
)


@pytest.mark.parametrize(("line_end", "encoding"), [("\n", "latin-1"), ("\r\n", "utf-8-sig"), ("\r", "utf-8")])
def test_new_lines_follow_the_layout_of_the_file(project, line_end, encoding):
    before, edited, repaired = (proto(text).replace("\n", line_end).encode(encoding) for text in LAID_OUT[:3])
    project.write("a.proto", before)
    project.run("--update").expect(0)
    project.write("a.proto", edited)
    project.run("--fix").expect(3)
    assert (project / "a.proto").read_bytes() == repaired
