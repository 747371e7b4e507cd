"""Edits that the listed cases leave out: that each is one finding, with the right rule, level and direction."""

import pytest
from support import EDITION_2023, EDITION_2024, PROTO2, summary

BOTH = ["backward", "forward"]
SERVICE = "service Shop { rpc Get(Order) returns (Order); }"

ONE_FINDING = {
    "nested field, which stands in two goldens": (
        "message A { message B { message C { int64 x = 1; } } }",
        "message A { message B { message C { string x = 1; } } }",
        "field-type-changed shop.A.B.C.x",
    ),
    "message removed with all that it holds": (
        "message Keep {} message A { message B { int32 x = 1; } enum E { Z = 0; } map<string, B> m = 1; }",
        "message Keep {}",
        "message-removed shop.A",
    ),
    "message added with all that it holds": (
        "message Keep {}",
        "message Keep {} message A { message B { int32 x = 1; } map<string, B> m = 1; }",
        "type-added shop.A",
    ),
    "package renamed in two files": (
        '// file: a.proto\nimport "b.proto"; message A { B b = 1; }\n// file: b.proto\nmessage B { enum E { Z = 0; } E e = 1; }',
        '// file: a.proto\npackage store; import "b.proto"; message A { B b = 1; }\n'
        "// file: b.proto\npackage store; message B { enum E { Z = 0; } E e = 1; }",
        "package-renamed store",
    ),
    "message renamed, and its users follow": (
        "message Order { int32 x = 1; } message User { Order o = 1; map<int32, Order> m = 2; }" + SERVICE,
        "message Sale { int32 x = 1; } message User { Sale o = 1; map<int32, Sale> m = 2; }"
        + SERVICE.replace("Order", "Sale"),
        "message-renamed shop.Sale",
    ),
    "map renamed": (
        "message A { map<string, int32> a = 1; }",
        "message A { map<string, int32> b = 1; }",
        "field-renamed shop.A.b",
    ),
    "map value narrowed": (
        "message A { map<string, int64> m = 1; }",
        "message A { map<string, int32> m = 1; }",
        "field-type-changed shop.A.m",
    ),
    "optional field removed": (
        "message A { optional int32 a = 1; optional int32 b = 2; }",
        'message A { reserved 1; reserved "a"; optional int32 b = 2; }',
        "field-retired shop.A.a",
    ),
    "group removed": (
        PROTO2 + "message A { optional group G = 1 { optional int32 x = 2; } }",
        PROTO2 + "message A {}",
        "field-removed shop.A.g",
    ),
    "two numbers swapped": (
        "message A { int32 a = 1; int32 b = 2; }",
        "message A { int32 a = 2; int32 b = 1; }",
        "field-number-changed shop.A.b",
    ),
    "file moved, and its importer follows": (
        '// file: a.proto\nimport "b.proto"; message User { Money m = 1; }\n// file: b.proto\nmessage Money {}',
        '// file: a.proto\nimport "x/b.proto"; message User { Money m = 1; }\n// file: x/b.proto\nmessage Money {}',
        "file-moved x/b.proto",
    ),
    "extension of a message in another file retyped": (
        f'// file: a.proto\n{PROTO2} message Base {{ extensions 1 to 9; }}\n// file: b.proto\n{PROTO2} import "a.proto"; extend Base {{ optional int64 x = 1; }}',
        f'// file: a.proto\n{PROTO2} message Base {{ extensions 1 to 9; }}\n// file: b.proto\n{PROTO2} import "a.proto"; extend Base {{ optional int32 x = 1; }}',
        "field-type-changed shop.x",
    ),
    "custom option's definition renumbered": (
        'import "google/protobuf/descriptor.proto"; extend google.protobuf.FieldOptions { bool pii = 50000; }',
        'import "google/protobuf/descriptor.proto"; extend google.protobuf.FieldOptions { bool pii = 50001; }',
        "field-number-changed shop.pii",
    ),
    "new REQUIRED field": (
        'import "google/api/field_behavior.proto"; message A {}',
        'import "google/api/field_behavior.proto"; message A { string id = 1 [(google.api.field_behavior) = REQUIRED]; }',
        "field-behavior-tightened shop.A.id",
    ),
    "type named like the outer class": ("message A {}", "message A {} message B { message Schema {} }", None),
    "2024 for a whole file": (
        EDITION_2023 + "message A { string a = 1; } message B { string b = 1; }",
        EDITION_2024 + "message A { string a = 1; } message B { string b = 1; }",
        None,
    ),
    "number used inside a range that is still reserved": (
        "message A { reserved 2 to 9; }",
        "message A { reserved 2 to 9; int32 x = 5; }",
        "reserved-number-used shop.A.x",
    ),
    "name used that is still reserved": (
        'enum E { Z = 0; reserved "X"; }',
        'enum E { Z = 0; reserved "X"; X = 1; }',
        "reserved-name-used shop.E.X",
    ),
}


@pytest.mark.parametrize(("before", "after", "expected"), ONE_FINDING.values(), ids=ONE_FINDING)
def test_one_edit_is_one_finding(project, before, after, expected):
    findings = project.diff(before, after)
    if expected:
        assert summary(findings) == [tuple(expected.split())]
    else:
        assert [finding["level"] for finding in findings if finding["level"]] == ["source"]


@pytest.mark.parametrize(
    ("old", "new", "wire", "json"),
    [
        ("int32", "int64", ["forward"], ["forward"]),
        ("int64", "int32", ["backward"], ["backward"]),
        ("int32", "uint64", BOTH, BOTH),
        ("uint32", "int64", ["forward"], ["forward"]),
        ("int32", "sint32", BOTH, None),
        ("uint64", "fixed64", BOTH, None),
        ("fixed32", "sfixed32", BOTH, BOTH),
        ("string", "bytes", ["forward"], BOTH),
        ("bool", "uint32", ["forward"], BOTH),
        ("float", "double", BOTH, BOTH),
        ("State", "int32", None, ["backward"]),
        ("Item", "bytes", ["forward"], BOTH),
        ("google.protobuf.Int32Value", "int32", BOTH, None),
        ("google.protobuf.Int32Value", "google.protobuf.Int64Value", ["forward"], ["forward"]),
    ],
)
def test_type_matrix(project, old, new, wire, json):
    schema = 'import "google/protobuf/wrappers.proto"; enum State { Z = 0; A = 1; } message Item { int32 i = 1; } message M { %s f = 1; }'
    (finding,) = project.diff(schema % old, schema % new)
    assert (finding["breaks"].get("wire"), finding["breaks"].get("json")) == (wire, json)
    assert finding["witness"]["encoding"] == finding["level"]
    assert finding["witness"]["direction"] == (wire or json)[0]


def test_replaced_types_are_compared_through_cycles(project):
    types = "message A { A next = 1; Leaf leaf = 2; } message Leaf { int64 n = 1; } message B { B next = 1; Twig leaf = 2; } message Twig { int32 n = 1; }"
    (finding,) = project.diff(types + "message M { A f = 1; }", types + "message M { B f = 1; }")
    assert finding["breaks"]["wire"] == ["backward"]
    assert finding["witness"]["written"] == "f { leaf { n: 2147483648 } }"
    assert finding["witness"]["read"] == "f { leaf { n: -2147483648 } }"


def test_a_package_replaced_by_two_later_versions_was_not_renamed(project):
    def version(number, extra=""):
        bodies = {"a": "message A {}", "b": "message B {}", "c": f"message C {{}} {extra}"}
        return "".join(f"// file: v{number}/{name}.proto\npackage v{number}; {body}\n" for name, body in bodies.items())

    findings = project.diff(version(1), version(2) + version(3, "message D {}"))
    assert {finding["rule"] for finding in findings} == {"message-removed", "type-added"}


def test_a_namesake_in_an_unrelated_package_is_no_rename(project):
    schema = "// file: a.proto\npackage a; message A {} %s\n// file: b.proto\npackage b; message B {} %s"
    page = "message Page { string token = 1; }"
    assert summary(project.diff(schema % (page, ""), schema % ("", page))) == [
        ("message-removed", "a.Page"),
        ("type-added", "b.Page"),
    ]


def test_a_fields_own_option_is_not_blamed_on_its_file(project):
    findings = project.diff(
        "message M { int64 f = 1; }", "option deprecated = true; message M { int64 f = 1 [jstype = JS_STRING]; }"
    )
    assert summary(findings) == [("generated-code-changed", "shop.M.f"), ("option-changed", "schema.proto")]


def test_a_message_with_more_than_a_key_and_a_value_is_lost_in_a_map(project):
    schema = "message Item { int32 other = 3; } message M { %s f = 1; }"
    findings = project.diff(schema % "Item", schema % "map<string, Item>")
    assert next(f for f in findings if f["rule"] == "field-type-changed")["breaks"]["wire"] == ["backward"]


def test_a_type_without_a_golden_is_not_assumed_safe(project):
    project.schema("proto", "message A {} message B {} message M { A f = 1; }")
    project.write("goldens/shop.-m.pbtxt", project.run("dump", "proto", "--message", "shop.M").out)
    project.schema("proto", "message A {} message B {} message M { B f = 1; }")
    (finding,) = project.findings("check", "proto", "--existing-only")
    assert finding["breaks"]["wire"] == BOTH and "shop.A is not known" in finding["message"]


def test_a_dependency_upgrade_is_judged_by_shape(project):
    project.schema(
        "vendor", "// file: money.proto\npackage v; message Money { int64 units = 1; } message Unused { int64 x = 1; }"
    )
    project.schema("proto", 'import "money.proto"; message Order { v.Money price = 1; }')
    project.run("check", "proto", "-I", "vendor", "--update").expect(0, "imports/v.-money.pbtxt")
    project.schema(
        "vendor", "// file: money.proto\npackage v; message Money { int32 units = 1; } message Unused { bool x = 1; }"
    )
    (finding,) = project.findings("check", "proto", "-I", "vendor")
    assert (finding["symbol"], finding["file"]) == ("v.Money.units", "vendor/money.proto")
    project.schema("proto", 'import "money.proto"; message Order { reserved 1; reserved "price"; }')
    assert summary(project.findings("check", "proto", "-I", "vendor")) == [("field-retired", "shop.Order.price")]


def test_custom_option_gives_its_path_and_both_values(project):
    schema = (
        'import "google/protobuf/descriptor.proto"; message Limits { int32 most = 1; repeated string tags = 2; }'
        "extend google.protobuf.FieldOptions { Limits limits = 50000; }"
        'message M { int32 f = 1 [(limits) = { most: %d tags: ["a", "b"] }]; }'
    )
    (finding,) = project.diff(schema % 5, schema % 6)
    assert (finding["severity"], finding["message"]) == (
        "info",
        "shop.M.f: option (shop.limits).most was 5, and is now 6",
    )


def test_a_golden_outlives_the_definition_of_its_option(project):
    defined = 'import "google/protobuf/descriptor.proto"; extend google.protobuf.FieldOptions { bool pii = 50000; }'
    findings = project.diff(defined + "message M { int32 f = 1 [(pii) = true]; }", "message M { int32 f = 1; }")
    assert "shop.M.f: option (shop.pii) was true, and is now not set" in [finding["message"] for finding in findings]


def test_a_value_added_to_a_closed_enum_fails_only_with_a_required_user_in_any_file(project):
    schema = f'// file: e.proto\n{PROTO2} enum State {{ A = 1; %s }}\n// file: m.proto\n{PROTO2} import "e.proto"; message M {{ required State e = 1; }}'
    (finding,) = project.diff(schema % "", schema % "B = 2;")
    assert finding["severity"] == "error" and "missing required e" in finding["witness"]["read"]


def test_a_message_that_moves_to_a_file_with_other_features_is_judged_again(project):
    body = "message M { optional string s = 1; }"
    findings = project.diff(
        f"// file: a.proto\n{PROTO2} message Stays {{}} message Too {{}} {body}\n// file: b.proto\nmessage Other {{}}",
        f"// file: a.proto\n{PROTO2} message Stays {{}} message Too {{}}\n// file: b.proto\nmessage Other {{}} {body}",
    )
    assert {"field-utf8-validation-changed", "type-moved"} <= {finding["rule"] for finding in findings}


BEHAVIOR = 'import "google/api/field_behavior.proto"; message A { string n = 1; } message B { string n = 1 [(google.api.field_behavior) = REQUIRED]; }'
EXTENDED = (
    PROTO2
    + "message A { extensions 1 to 9; } message B { extensions 1 to 9; } extend A { optional int32 x = 1; } extend B { optional string y = 1; }"
)
HTTP = 'import "google/api/annotations.proto"; message M { string name = 1; } service S { rpc R(M) returns (M) { option (google.api.http) = { get: "/v1/{%s}" }; } }'


@pytest.mark.parametrize(
    ("template", "was", "now", "expected"),
    [
        (EXTENDED + "message M { optional %s a = 1; }", "A", "B", [("field-type-changed", "wire")]),
        (BEHAVIOR + "service S { rpc R(%s) returns (A); }", "A", "B", [("rpc-type-changed", "wire")]),
        (
            PROTO2
            + "message M { extensions 1 to 9; } message %s { optional bool q = 1; extend M { optional bool e = 1; } }",
            "H",
            "I",
            [("message-renamed", "json")],
        ),
        (EDITION_2024 + "message M { %s message N {} }", "export", "", [("generated-code-changed", "source")]),
        ("message M { %s }", "", "message Schema {}", [("java-name-clash", "source"), ("type-added", None)]),
        (
            "message M { %s }",
            "",
            "option no_standard_descriptor_accessor = true;",
            [("generated-code-changed", "source")],
        ),
        (HTTP, "name", "name=*", [("option-changed", None)]),
        (
            "message M { %s }",
            "bool a = 1; bool b = 2;",
            "bool b = 2; bool a = 1; bool c = 3;",
            [("field-added", None), ("other-change", None)],
        ),
    ],
)
def test_rule_and_level(project, template, was, now, expected):
    assert (
        sorted((finding["rule"], finding["level"]) for finding in project.diff(template % was, template % now))
        == expected
    )


def test_a_moved_type_is_blamed_for_its_new_code_and_not_the_file(project):
    schema = "// file: a.proto\noption java_multiple_files = true; message One {} message Two {} %s\n// file: b.proto\nmessage Three {} %s"
    findings = project.diff(schema % ("message X {}", ""), schema % ("", "message X {}"))
    assert summary(findings) == [("generated-code-changed", "shop.X"), ("type-moved", "shop.X")]


def test_the_fixes_for_one_field_agree(project):
    findings = project.diff("message M { int32 a = 1; }", "message M { repeated int64 a = 1; }")
    assert len(findings) == 2 and len({finding["fix"] for finding in findings}) == 1


def test_a_value_that_moves_behind_an_alias_breaks_json_too(project):
    findings = project.diff(
        "enum State { Z = 0; B = 3; }", "enum State { option allow_alias = true; Z = 0; E = 2; B = 2; }"
    )
    assert findings[0]["breaks"] == {"wire": BOTH, "json": ["forward"], "source": []}
    # In these languages an alias is not a case of the enum.
    assert findings[0]["languages"] == ["java", "rust", "swift", "kotlin"]
