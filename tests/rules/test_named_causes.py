"""A finding and its fix name what was edited, even where that is not the rule or the number that fails."""

import pytest
from real_validator import Edit

DEFINED = "[(buf.validate.field).enum.defined_only = true]"


@pytest.mark.parametrize(
    ("reserved", "ending"), [("", ""), ('reserved 1; reserved "RED";', ", and drop the new reservations")]
)
def test_a_value_that_defined_only_needs(project, reserved, ending):
    schema = f"enum Hue {{ NONE = 0; %s }} message M {{ Hue a = 1 {DEFINED}; Hue b = 2 {DEFINED}; }}"
    Edit(project, schema % "RED = 1;", schema % reserved)
    fix = f"restore `RED = 1;` to shop.Hue{ending}\n"
    project.run("diff", "old.binpb", "new.binpb").expect(1, "can no longer be RED", fix, "1 error, 0 warnings")


def test_dropping_optional_under_a_rule(project):
    schema = "message M { %s string a = 1 [(buf.validate.field).string.min_len = 3]; }"
    Edit(project, schema % "optional", schema % "")
    for flags in ([], ["--level", "wire"]):
        text = project.run("diff", "old.binpb", "new.binpb", *flags).expect(1, "restore `optional string a", "1 error")
        assert "restore its rules" not in text.out


def test_a_required_oneof_that_loses_a_member(project):
    schema = "message M { oneof by { option (buf.validate.oneof).required = true; bool a = 1; %s } %s }"
    (error,) = Edit(
        project, schema % ("bool b = 2 [deprecated = true];", ""), schema % ("", 'reserved 2; reserved "b";')
    ).errors
    assert "by has lost b, and still has `required = true`" in error["message"]
    assert error["fix"] == "keep b in the oneof"


@pytest.mark.parametrize("values", ["NONE = 0; A = 1; B = 2;", "B = 0; A = 1;"])
def test_advice_keeps_zero_first(project, values):
    found = project.diff("enum E { A = 0; B = 1; }", f"enum E {{ {values} }}")
    (cause,) = [finding for finding in found if finding["is_cause"] and finding["severity"] == "error"]
    assert "declare A first" in cause["fix"]
