"""Which changes an override selects, what it sets, and what is said of it."""

import sys

import pytest
from support import spawn

MARKS = """// file: marks.proto
package acme;
import "google/protobuf/descriptor.proto";
enum Stage { STABLE = 0; DRAFT = 1; }
message Status { bool wip = 1; Stage stage = 2; }
extend google.protobuf.FieldOptions { bool draft = 50001; }
extend google.protobuf.OneofOptions { bool open_choice = 50001; }
extend google.protobuf.MessageOptions { Status status = 50001; }
// file: schema.proto
import "marks.proto";
"""
LOWER = 'severity = { "*" = "warning" }'


def graded(project, override, before, after, top=""):
    """The severity of each break, by its symbol."""
    project.write("apigold.toml", f"{top}\n[[overrides]]\n{override}")
    project.schema("before", before)
    project.schema("after", after)
    return {f["symbol"]: f["severity"] for f in project.findings("diff", "before", "after") if f["breaks"]}


def test_a_mark_counts_on_the_old_element_and_on_all_around_it(project):
    schema = """
    message Own { TYPE a = 1 [(acme.draft) = true]; TYPE b = 2 [(acme.draft) = false]; TYPE c = 3 LATE; }
    message Choice { oneof o { option (acme.open_choice) = true; TYPE a = 1; } }
    message Outer { option (acme.status).wip = true; message Inner { TYPE a = 1; } }
    message Staged { option (acme.status).stage = DRAFT; TYPE a = 1; }
    message Stable { option (acme.status).stage = STABLE; TYPE a = 1; }
    // file: old.proto
    option deprecated = true; message Old { TYPE a = 1; }"""
    marks = '"acme.draft", "(acme.open_choice)", "acme.status.wip", "acme.status.stage = DRAFT", "deprecated"'
    before = MARKS + schema.replace("TYPE", "int32").replace("LATE", "")
    after = MARKS + schema.replace("TYPE", "string").replace("LATE", "[(acme.draft) = true]")
    found = graded(project, f"marked = [{marks}]\n{LOWER}", before, after)
    assert len(found) == 8
    assert {name for name in found if found[name] == "error"} == {"shop.Own.b", "shop.Own.c", "shop.Stable.a"}


def test_a_mark_follows_renames_and_removals_but_covers_no_swap_with_a_stable_field(project):
    before = """message M { int32 a = 1 [deprecated = true]; int32 b = 2; int32 gone = 3 [deprecated = true]; }
    message Was { option deprecated = true; bool x = 1; bool y = 2; }
    enum E { Z = 0; OLD = 1 [deprecated = true]; }
    service S { rpc A(M) returns (M) { option deprecated = true; } rpc B(M) returns (M); }"""
    after = "message M { int32 a = 2 [deprecated = true]; int32 b = 1; } message Now { bool x = 1; bool y = 2; }"
    found = graded(
        project, f'marked = ["deprecated"]\n{LOWER}', before, after + "enum E { Z = 0; NEW = 1; } service S {}"
    )
    assert {name for name in found if found[name] == "error"} == {"shop.M.b", "shop.S.B"}
    assert {"shop.M.gone", "shop.Now", "shop.E.NEW", "shop.S.A"} <= found.keys()


def test_selectors_must_all_match_and_a_field_goes_by_its_old_name_too(project):
    schema = "// file: a/x.proto\nmessage A {{ bool {0} = 1; }}\n// file: b/x.proto\nmessage B {{ bool {0} = 1; }}"
    override = f'symbols = ["*.old"]\nfiles = ["a/**"]\n{LOWER}'
    found = graded(project, override, schema.format("old"), schema.format("new"))
    assert found == {"shop.A.new": "warning", "shop.B.new": "error"}


def test_a_type_cannot_be_moved_into_an_exempt_file_and_broken_at_once(project):
    before = "// file: a.proto\nmessage A { int32 n = 1; } message B {}\n// file: inner/b.proto\nmessage C {}"
    after = "// file: a.proto\nmessage B {}\n// file: inner/b.proto\nmessage C {} message A { string n = 1; }"
    assert graded(project, f'files = ["inner"]\n{LOWER}', before, after)["shop.A.n"] == "error"


def test_a_package_is_exempt_only_if_all_of_its_files_are(project):
    schema = "// file: a.proto\npackage {0}; message A {{}}\n// file: b.proto\npackage {0}; message B {{}}"
    for files, severity in (('"a.proto"', "error"), ('"a.proto", "b.proto"', "warning")):
        assert graded(project, f"files = [{files}]\n{LOWER}", schema.format("x"), schema.format("y")) == {"y": severity}


@pytest.mark.parametrize("glob", ["inner/**", "proto/inner", "./proto/**/a*.proto"])
def test_files_are_named_as_imports_or_from_the_project(shop, glob):
    shop.write("apigold.toml", f'sources = ["proto"]\n[[overrides]]\nfiles = ["{glob}"]\n{LOWER}')
    shop.schema("proto", "// file: inner/a.proto\nmessage A { bool x = 1; }\n// file: inner/a2.proto\nmessage B {}")
    assert shop.report("--update")["notes"] == []
    shop.schema("proto", "// file: inner/a.proto\nmessage A { bool y = 1; }")
    (shop / "proto/inner/a2.proto").unlink()
    assert [finding["severity"] for finding in shop.findings()] == ["warning", "warning"]


@pytest.mark.parametrize(
    ("top", "setting", "severity", "decided_by"),
    [
        ("", 'used-as = ["any"]', "error", None),
        ("", 'level = "wire"', "info", 'overrides #1: level = "wire"'),
        ('level = "wire"', 'used-as = ["any"]', "info", 'level = "wire"'),
        ('level = "wire"', 'level = "json"', "error", 'overrides #1: level = "json"'),
        ('level = "json"', 'direction = "backward"', "info", 'overrides #1: direction = "backward"'),
        ('[severity]\n"*" = "info"', 'level = "json"', "info", 'severity."*" = "info"'),
        ('[severity]\n"*" = "info"', LOWER, "warning", 'overrides #1: severity."*" = "warning"'),
    ],
)
def test_the_setting_that_decided_is_named(shop, top, setting, severity, decided_by):
    shop.write("apigold.toml", f'sources = ["proto"]\n{top}\n[[overrides]]\nsymbols = ["shop"]\n{setting}')
    shop.order('int64 total = 1 [json_name = "sum"]; string note = 2;')
    assert [(f["severity"], f["decided_by"]) for f in shop.findings()] == [(severity, decided_by)]
    if decided_by:
        shop.run("-v").expect(None, decided_by)


HELD = """// file: tide.proto
package tide.v1alpha;
message Tide { %s cm = 1; } message Sea { map<string, Tide> tides = 1; Sea next = 2; } message Wind { %s knots = 1; }
// file: leg.proto
package ferry.v1; import "tide.proto";
message Leg { tide.v1alpha.Sea sea = 1; %s } message Trip { Leg leg = 1; }"""
ALPHA = f'symbols = ["*.v1alpha*"]\n{LOWER}'


def test_an_exempt_types_data_break_is_reported_on_the_first_stable_holder(project):
    after = HELD % ("string", "string", "tide.v1alpha.Wind wind = 2;")  # No stored Leg has a Wind.
    assert graded(project, ALPHA, HELD % ("int32", "int32", ""), after) == {
        "ferry.v1.Leg.sea": "error",
        "tide.v1alpha.Tide.cm": "warning",
        "tide.v1alpha.Wind.knots": "warning",
    }


def test_a_holders_finding_can_be_accepted_on_a_branch(branch):
    branch.write("apigold.toml", f'sources = ["proto"]\n[[overrides]]\n{ALPHA}')
    branch.schema("proto", HELD % ("int32", "int32", ""))
    branch.run("--update").expect(0)
    base = branch.commit()
    branch.schema("proto", HELD % ("string", "int32", ""))
    branch.run("--against", base).expect(1, "ferry.v1.Leg.sea holds tide.v1alpha.Tide through tide.v1alpha.Sea")
    branch.run("--update", "--accept", "never stored").expect(0)
    branch.run("--against", base).expect(0, "never stored")


def test_a_number_that_a_held_type_frees_is_reserved_by_fix(shop):
    shop.write("apigold.toml", f'sources = ["proto"]\nlevel = "json"\n[[overrides]]\n{ALPHA}')
    shop.schema("proto", HELD % ("int32", "int32", ""))
    shop.run("--update").expect(0)
    shop.write("proto/tide.proto", shop.read("proto/tide.proto").replace("int32 cm = 1;", ""))
    shop.run().expect(1, "ferry.v1.Leg.sea")
    shop.run("--fix", "--update").expect(0)
    assert shop.read("proto/tide.proto").count("reserved 1;") == 1


RETIRING = """// file: tide.proto
package tide.v1alpha; message Tide { %s Kind kind = 2; } enum Kind { NONE = 0; %s }
// file: ferry.proto
package ferry.v1; import "tide.proto"; message Leg { tide.v1alpha.Tide tide = 1; }"""
FIELD, VALUE = "int32 cm = 1;", "NEAP = 1;"


@pytest.mark.parametrize(
    ("level", "is_deprecated", "code"), [("source", False, 1), ("source", True, 0), ("json", False, 0)]
)
@pytest.mark.parametrize(("member", "name"), [(FIELD, "cm"), (VALUE, "NEAP")])
def test_a_held_type_cannot_just_retire_a_member(shop, member, name, level, is_deprecated, code):
    shop.write("apigold.toml", f'sources = ["api"]\nlevel = "{level}"\ngoldens = "held"\n[[overrides]]\n{ALPHA}')
    before = RETIRING % (FIELD, VALUE)
    shop.schema("api", before.replace(member, member[:-1] + " [deprecated = true];") if is_deprecated else before)
    shop.run("--update").expect(0)
    shop.schema("api", before.replace(member, f'reserved 1; reserved "{name}";'))
    shop.run("--update").expect(code, *["ferry.v1.Leg.tide holds", "-retired"] * code)
    shop.run("--fix", "--update").expect(0)
    assert ("deprecated" in shop.read("api/tide.proto")) == bool(code)


def test_an_exempt_field_of_a_stable_message_stays_exempt_in_its_holders(project):
    schema = MARKS + "message Leg { %s cars = 1 [(acme.draft) = true]; } message Trip { Leg leg = 1; }"
    found = graded(project, f'marked = ["acme.draft"]\n{LOWER}', schema % "int32", schema % "string")
    assert found == {"shop.Leg.cars": "warning"}


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ('symbols = ["a"]\nused_as = ["any"]', "did you mean used-as"),
        ('symbols = ["a"]\nused-as = ["fieldmask"]', "did you mean field-mask"),
        ('file = ["a"]\nlevel = "wire"', "did you mean files"),
        ('files = ["a"]\nlevel = "wired"', "did you mean wire"),
        ('marked = ["a b"]\nlevel = "wire"', "not an option's full name"),
        ('level = "wire"', "entry 1 needs at least one of symbols, files, marked"),
        ('files = ["a"]', "entry 1 needs at least one of severity"),
    ],
)
def test_a_wrong_entry_is_refused(project, entry, said):
    project.write("apigold.toml", f"[[overrides]]\n{entry}")
    project.run().expect(2, "apigold.toml", said)


def test_what_matches_nothing_gets_a_note_and_a_warm_run_stays_light(shop):
    shop.order("int64 total = 1; string note = 2 [deprecated = true];")
    shop.run("--update").expect(0)
    config = """sources = ["proto"]
    options = { deprecated = "frozen", "acme.colum" = "frozen" }
    [[overrides]]
    symbols = ["shop.*", "*.note", "shpo.*", "*.v[0-9]*alpha*"]
    files = ["shop/**", "shops/**"]
    marked = ["deprecated", "acme.draft"]
    severity = { field-retired = "info" }"""
    shop.write("apigold.toml", config)
    unmatched = ["acme.colum", "shpo.*", "shops/**", "acme.draft"]
    assert [note.split('"')[1] for note in shop.report()["notes"]] == unmatched
    script = "import sys; from apigold.cli import main; main([]); print(*sys.modules)"
    warm = spawn(sys.executable, "-c", script).expect(0, *unmatched)
    assert "apigold.rules" not in warm.out
    shop.schema("proto", "// file: shops/new.proto\npackage shpo; message M {}")
    assert [note.split('"')[1] for note in shop.report()["notes"]] == ["acme.colum", "acme.draft"]


def test_a_setting_that_matches_only_in_the_base_gets_no_note(branch):
    entry = '[[overrides]]\nmarked = ["deprecated"]\nsymbols = ["*.note", "*.nope"]\nseverity."*" = "info"'
    branch.write("apigold.toml", f'sources = ["proto"]\n{entry}')
    branch.order("int64 total = 1; string note = 2 [deprecated = true];")
    branch.run("--update").expect(0)
    base = branch.commit()
    branch.order("int64 total = 1;")
    branch.run("--update").expect(0)
    assert [note.split('"')[1] for note in branch.report("--against", base)["notes"]] == ["*.nope"]


def test_an_inherited_setting_gets_a_note_only_if_no_project_matches(shop):
    config = """sources = ["proto"]
    overrides = [{ symbols = ["shop.*", "depot.*", "bank.*"], level = "wire" }]
    [[projects]]
    name = "depot"
    sources = ["depot"]
    overrides = [{ symbols = ["shop.Order"], level = "wire" }]"""
    shop.write("apigold.toml", config)
    shop.schema("depot", "package depot; message Box {}")
    for flags in (["--update"], []):
        assert [note.split('"')[1] for note in shop.report(*flags)["notes"]] == ["bank.*", "shop.Order"]
