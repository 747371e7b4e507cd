import pytest
from support import proto


@pytest.mark.parametrize(
    ("fields", "flags", "severity"),
    [
        ("int32 total = 1; string note = 2;", "", "error"),
        ("int32 total = 1; string note = 2;", "--direction backward", "error"),
        ("int32 total = 1; string note = 2;", "--direction forward --level json", "info"),
        ("int32 total = 1; string note = 2;", "--direction forward", "error"),
        ("int64 total = 1; optional string note = 2;", "--level json", "info"),
        ("int64 sum = 1; string note = 2;", "--level wire", "warning"),
        ("int64 total = 1;", "--level wire --direction forward", "error"),
        ("int64 total = 1; reserved 2;", "--level wire", "info"),
        ('int64 total = 1; reserved 2; reserved "note";', "", "error"),
    ],
)
def test_level_and_direction(shop, fields, flags, severity):
    shop.order(fields)
    assert [finding["severity"] for finding in shop.findings(*flags.split())] == [severity]
    shop.run(*flags.split()).expect(1 if severity == "error" else 3)


@pytest.mark.parametrize(
    ("config", "severities"),
    [
        ("", ["error", "info"]),
        ('[severity]\nfield-retired = "warning"', ["warning", "info"]),
        ('[severity]\n"*" = "error"', ["error", "info"]),
        ('[severity]\nfield-added = "warning"', ["error", "warning"]),
        ('[[overrides]]\nsymbols = ["shop.Order"]\nseverity = { "*" = "info" }', ["info", "info"]),
        ('[[overrides]]\nsymbols = ["store.*"]\nseverity = { "*" = "info" }', ["error", "info"]),
        (
            '[[overrides]]\nsymbols = ["sh*"]\nseverity = { "*" = "info" }\n'
            '[[overrides]]\nsymbols = ["*.note"]\nseverity = { field-retired = "error" }',
            ["error", "info"],
        ),
    ],
)
def test_configured_severities(shop, config, severities):
    shop.write("apigold.toml", f'sources = ["proto"]\n{config}')
    shop.order('int64 total = 1; reserved 2; reserved "note"; bool gift = 3;')
    by_rule = {finding["rule"]: finding["severity"] for finding in shop.findings()}
    assert [by_rule["field-retired"], by_rule["field-added"]] == severities


def test_what_protoc_refuses_can_be_neither_lowered_nor_accepted(shop):
    shop.write("apigold.toml", 'sources = ["proto"]\n[severity]\n"*" = "info"')
    shop.order("int64 total = 1; string note = 2; reserved 3; bool gift = 3;")
    before = shop.read("goldens/shop.-order.pbtxt")
    assert "--accept" not in shop.run().expect(1, "order.proto:7:3", "reserved-number-used").out
    shop.run("--update", "--accept", "why not").expect(1, "Nothing was written")
    assert shop.read("goldens/shop.-order.pbtxt") == before


@pytest.mark.parametrize(("was", "now", "code"), [("v1", "v1alpha", 1), ("v1alpha", "v1", 0)])
def test_an_override_goes_by_the_name_whose_users_break(project, was, now, code):
    project.write("apigold.toml", '[[overrides]]\nsymbols = ["acme.*.v1alpha*"]\nseverity = { "*" = "warning" }')
    for folder, version in (("old", was), ("new", now)):
        project.schema(folder, f"package acme.x.{version}; message M {{}}")
    project.run("diff", "old", "new").expect(code, "package-renamed")


@pytest.mark.parametrize(
    ("file", "glob", "code"),
    [
        ("store.proto", "store.*", 1),
        ("store.proto", "store", 1),
        ("store.proto", "store.proto", 0),
        ("store.proto", "*", 0),
        ("store.proto", "shop", 0),
        ("store/v1/a.proto", "store/*.proto", 0),
        ("store/v1/a.proto", "*v[0-9]*", 0),
    ],
)
def test_a_glob_for_symbols_is_not_taken_for_a_files_name(project, file, glob, code):
    project.write("apigold.toml", f'[[overrides]]\nsymbols = ["{glob}"]\nseverity = {{ "*" = "info" }}')
    for side in ("old", "new"):
        project.write(f"{side}/{file}", proto(f'option go_package = "x/{side}"; message M {{}}'))
    project.run("diff", "old", "new").expect(code)
