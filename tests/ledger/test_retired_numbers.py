import shutil

import pytest
from support import ORDER, ORDER_LEDGER, PROTO2, proto, summary

REUSE = [("field-number-reused", "shop.Order.gift")]


def errors(project, *arguments):
    return summary(finding for finding in project.findings(*arguments) if finding["severity"] == "error")


def test_reuse_is_caught_after_the_reservation_was_dropped(shop):
    shop.order('int64 total = 1; reserved 2; reserved "note";')
    shop.run("--update", "--level", "json").expect(0)
    assert shop.read(ORDER_LEDGER) == 'path: "shop.Order"\nretired { number: 2 name: "note" type: "string" }\n'
    shop.order("int64 total = 1;")
    shop.run("--update", "--accept", "tidy").expect(0)
    assert 'from: "reserved" to: "free" rule: "reserved-removed" accepted: "tidy"' in shop.read(ORDER_LEDGER)
    shop.order("int64 total = 1; bytes gift = 2;")
    (finding,) = shop.findings()
    assert summary([finding]) == REUSE and '"note" (string)' in finding["message"]
    assert (finding["witness"]["written"], finding["witness"]["read"]) == ('note: "a"', 'gift: "a"')
    shop.run("--update", "--accept", "no data was kept").expect(0)
    shop.run().expect(0)


def test_restoring_the_very_same_field_is_no_break(shop):
    shop.order('int64 total = 1; reserved 2; reserved "note";')
    shop.run("--update", "--level", "json").expect(0)
    shop.order("int64 total = 1; bytes note = 2;")
    assert errors(shop) == [("field-number-reused", "shop.Order.note")]
    shop.order("int64 total = 1; string note = 2;")
    shop.run("--update").expect(0)
    shop.run().expect(0)


def test_a_message_deleted_and_written_again(shop):
    shop.write(ORDER, proto("message Other {}"))
    shop.run("--update", "--accept", "unused").expect(0)
    shop.order("int64 total = 1; bool gift = 2;", "message Other {}")
    assert errors(shop, "--language", "go") == REUSE


def test_the_past_follows_a_renamed_message_and_package(shop):
    shop.order("int64 total = 1;")
    shop.run("--update", "--accept", "unused").expect(0)
    for package, name in (("shop", "Sale"), ("store", "Sale")):
        shop.write(ORDER, proto(f"package {package}; message {name} {{ int64 total = 1; }}"))
        shop.run("--update", "--accept", "better name").expect(0)
    shop.write(ORDER, proto("package store; message Sale { int64 total = 1; bool gift = 2; }"))
    assert errors(shop) == [("field-number-reused", "store.Sale.gift")]


def test_enum_numbers_are_remembered(shop):
    for values, flags in (("PAID = 1;", []), ("", ["--accept", "unused"])):
        shop.order("int64 total = 1; string note = 2;", f"enum State {{ NEW = 0; {values} }}")
        shop.run("--update", *flags).expect(0)
    shop.order("int64 total = 1; string note = 2;", "enum State { NEW = 0; SENT = 1; }")
    assert errors(shop) == [("enum-value-number-reused", "shop.State.SENT")]


def test_regenerating_the_goldens_around_the_ledger_hides_no_reuse(shop):
    shop.order("int64 total = 1;")
    shop.run("--update", "--accept", "unused").expect(0)
    shop.order("int64 total = 1; bool gift = 2;")
    shop.run("--goldens", "fresh", "--update").expect(0)
    shutil.copytree(shop / "fresh", shop / "goldens", dirs_exist_ok=True)
    assert errors(shop) == REUSE
    for golden in [*(shop / "goldens").glob("*.pbtxt"), *(shop / "goldens/files").rglob("*.pbtxt")]:
        golden.unlink()
    assert errors(shop, "--update") == REUSE


def test_an_accepted_swap_is_not_reported_again(shop):
    shop.order("int64 total = 2; string note = 1;")
    shop.run("--update", "--accept", "never shipped").expect(0)
    assert shop.findings() == []


def test_a_groups_numbers_are_remembered(project):
    for body, flags in (("optional group G = 1 { optional int64 a = 2; }", []), ("", ["--accept", "unused"])):
        project.schema("proto", f"{PROTO2} message M {{ {body} }}")
        project.run("--update", *flags).expect(0)
    project.schema("proto", PROTO2 + "message M { optional group G = 1 { optional string z = 2; } }")
    assert errors(project) == [("field-number-reused", "shop.M.G.z")]


def test_a_replacement_type_inherits_the_retired_numbers(project):
    def use(name, fields, *flags):
        project.schema("proto", f"message {name} {{ {fields} }} message M {{ {name} f = 1; }}")
        return project.run(*flags)

    use("Item", "bool a = 1; int64 b = 2;", "--update").expect(0)
    use("Item", "bool a = 1;", "--update", "--accept", "unused").expect(0)
    use("Line", "bool a = 1; string c = 2;", "--level", "wire").expect(1, "until it was retired")
    use("Line", "bool a = 1; string c = 3;", "--update", "--accept", "renamed").expect(0)
    use("Line", "bool a = 1; string c = 3; string d = 2;").expect(1, "field-number-reused")


@pytest.mark.parametrize("between", ["string remark = 2;", "", "map<string, bool> remark = 2;"])
def test_a_former_name_that_returns_on_another_number(shop, between):
    shop.order(f"int64 total = 1; {between}")
    shop.run("--update", "--accept", "clearer").expect(0)
    shop.order(f"int64 total = 1; {between} int32 note = 3;")
    (finding,) = shop.findings()
    assert (finding["rule"], finding["level"], finding["severity"]) == ("field-json-name-reused", "json", "error")
    shop.run("--update", "--accept", "no JSON is stored").expect(0)
    shop.run().expect(0)


def test_an_enum_values_former_name(shop):
    for values in ("PAID = 1;", "DONE = 1;"):
        shop.order("int64 total = 1; string note = 2;", f"enum State {{ NEW = 0; {values} }}")
        shop.run("--update", "--level", "wire").expect(0)
    shop.order("int64 total = 1; string note = 2;", "enum State { NEW = 0; DONE = 1; PAID = 2; }")
    assert errors(shop) == [("enum-value-number-changed", "shop.State.PAID")]


def test_a_deprecated_fields_number_under_a_new_name_is_a_reuse(project):
    found = project.diff(
        "message M { string a = 1 [deprecated = true]; }", "message M { string b = 1; }", "--level", "wire"
    )
    assert [(finding["rule"], finding["severity"]) for finding in found] == [("field-number-reused", "error")]


def test_an_enum_value_renamed_in_place_is_never_silent(project):
    (finding,) = project.diff("enum E { Z = 0; A = 1; }", "enum E { Z = 0; B = 1; }", "--level", "wire")
    assert finding["severity"] == "warning" and "reserved 1;" in finding["fix"]


def test_a_wrapper_retires_nothing_in_the_types_that_did_not_change(project):
    kept = "message Step { Meta meta = 1; bool done = 2; } message Meta { bool on = 1; }"
    project.schema("proto", f"message Job {{ Step step = 1; }} {kept}")
    project.run("--update").expect(0)
    project.schema("proto", f"message Job {{ Stage step = 1; }} message Stage {{ Step step = 1; }} {kept}")
    project.run("--update", "--accept", "stages").expect(0)
    retiring = [path.name for path in (project / "goldens/ledger").iterdir() if "retired" in path.read_text()]
    assert retiring == ["shop.-stage.pbtxt"]
