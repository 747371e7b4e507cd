"""Advice about options, imports and generated code is followed with the very text that it gives, and the finding goes.

`test_advice.py` does that for numbers, names and removals, on random edits.
"""

import re

import pytest
from support import EDITION_2023, PROTO2

from apigold.rules.catalog import rule_named

# For each rule, the text in its example's new version that the advice replaces, and what replaces it.
# `{0}` is the first piece of code that the advice quotes, and `{1}` the second.
CURES = {
    "default-host-changed": (r"option \(google.api.default_host\)[^;]*;", "{0}"),
    "default-visibility-narrowed": (r"option features.default_symbol_visibility[^;]*;|(?=message Order)", "{0}"),
    "enum-default-changed": (r"\{(.*?)NEW = 1;", r"{{ {0} \1"),
    "extension-range-removed": (r"(?=extensions)", "{0}"),
    "field-behavior-changed": (r"(?<=string id = 1)[^;]*", " [{0}]"),
    "field-behavior-tightened": (r" \[.*REQUIRED\]", ""),
    "field-default-changed": (r"(?<=quantity = 1)", " {0}"),
    "field-format-changed": (r"\[.*IPV6\]", "[{0}]"),
    "file-option-changed": (r"option go_package[^;]*;", "{0}"),
    "generated-code-changed": (r"jstype = JS_STRING", "{0}"),
    "generated-name-lost": (r"(?=enum State)", "{1} option {0};"),
    "http-binding-removed": (r'(?<=") \}', " {0} }}"),
    "java-name-clash": (r"items_count", "{0}"),
    "java-utf8-check-changed": (r"java_string_check_utf8 = true", "{0}"),
    "message-set-changed": (r"(?=extensions)", "{0}"),
    "method-signature-removed": (r"\{ \}", "{{ {0} }}"),
    "name-clash": (r"get_total", "{0}"),
    "package-renamed": (r"package store;", "{0}"),
    "public-import-removed": (r'import "money.proto";', "{0}"),
    "reserved-removed": (r"(?<=message Order \{)", "{0}"),
    "resource-pattern-removed": (r"(?=pattern)", "{0} "),
    "resource-reference-changed": (r"\[.*\]", "[{0}]"),
    "rpc-idempotency-weakened": (r"(?<=returns \(Order\));", " {{ {0} }}"),
    "rpc-streaming-changed": (r"rpc Get(.*?;)", r"{0} rpc Watch\1"),
    "rpc-type-changed": (r"rpc Get(.*?;)", r"{0} rpc Other\1"),
}


def follow(project, before, after, rule, pattern, replacement):
    """Follow the advice of the rule's finding, and return the breaks that are left or new, apart from other rules'."""
    project.schema("before", before)
    project.schema("after", after)
    found = project.findings("diff", "before", "after")
    fix = next(finding["fix"] for finding in found if finding["rule"] == rule)
    others = [finding["message"] for finding in found if finding["rule"] != rule]
    cured, count = re.subn(pattern, replacement.format(*re.findall(r"`(.*?)`", fix)), after, count=1)
    assert count, after
    project.schema("cured", cured)
    left = project.findings("diff", "before", "cured")
    return [finding["message"] for finding in left if finding["breaks"] and finding["message"] not in others]


@pytest.mark.parametrize("rule", CURES)
def test_the_advice_cures_the_example(project, rule):
    example = rule_named(rule)
    assert follow(project, example.before, example.after, rule, *CURES[rule]) == []


def outer_classes(*names):
    options = 'option java_package = "test.shop"; option java_outer_classname = "Orders";'
    return "".join(f"// file: {name}.proto\n{options} message M{name} {{}}\n" for name in names)


def test_a_copied_outer_class_is_cured_by_the_option_that_the_advice_names(project):
    pattern, replacement = r'java_outer_classname = "Orders"(?=; message Mb)', '{0} = "Refunds"'
    assert follow(project, outer_classes("a"), outer_classes("a", "b"), "java-name-clash", pattern, replacement) == []


@pytest.mark.parametrize(
    ("rule", "before", "after", "pattern", "replacement"),
    [
        ("field-label-changed", f"{PROTO2} message M {{ required bool a = 1; }}", f"{EDITION_2023} message M {{ bool a = 1; }}", "(?<=a = 1)", " {0}"),
        ("field-utf8-validation-changed", f"{PROTO2} message M {{ optional string a = 1; }}", f"{EDITION_2023} message M {{ string a = 1; }}", "(?<=a = 1)", " {0}"),
        ("enum-openness-changed", "enum E { Z = 0; }", f"{EDITION_2023} enum E {{ option features.enum_type = CLOSED; Z = 0; }}", "option.*CLOSED;", "{0}"),
        ("enum-value-renamed", "enum E { option allow_alias = true; Z = 0; NIL = 0; A = 1; }", "enum E { option allow_alias = true; Z = 0; NIL = 0; B = 1; }", "B = 1;", "{0} {1}"),
    ],
)  # fmt: skip
def test_the_advice_cures_other_edits(project, rule, before, after, pattern, replacement):
    assert follow(project, before, after, rule, pattern, replacement) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("message M { option deprecated = true; message Inner {} }", "message M { option deprecated = true; }"),
        ("option deprecated = true; message M {} service S { rpc A(M) returns (M); rpc B(M) returns (M); }", "option deprecated = true; message M {} service S {}"),
        ("message M { bool a = 1 [deprecated = true]; bool b = 2 [deprecated = true]; }", "message M {}"),
    ],
)  # fmt: skip
def test_nothing_that_is_deprecated_is_to_be_deprecated(project, before, after):
    fixes = [finding["fix"] for finding in project.diff(before, after) if finding["severity"] == "error"]
    assert fixes and not any("deprecate" in fix for fix in fixes)


def test_a_public_import_is_advised_only_until_it_is_there(project):
    def fix_with(statement):
        after = f"// file: a.proto\n{statement} message K {{}}\n// file: b.proto\nmessage M {{}}"
        project.schema("after", after)
        return next(f["fix"] for f in project.findings("diff", "before", "after") if f["rule"] == "type-moved")

    project.schema("before", "// file: a.proto\nmessage K {} message M {}")
    (statement,) = re.findall(r"`(.*?)`", fix_with(""))
    assert fix_with(statement) == "move it back to a.proto"


def test_the_file_that_is_advised_in_place_of_a_moved_one_causes_no_error(project):
    project.schema("before", "// file: a.proto\nmessage M {}")
    project.schema("after", "// file: b.proto\nmessage M {}")
    (moved,) = project.findings("diff", "before", "after")
    (statement,) = re.findall(r"`(.*?)`", moved["fix"])
    project.schema("after", f"// file: a.proto\n{statement}")
    assert "file-moved" not in project.run("diff", "before", "after").expect(0).out


def test_no_second_file_is_advised_whose_classes_would_clash(project):
    (moved,) = project.diff("// file: a.proto\nmessage M {}", "// file: x/a.proto\nmessage M {}")
    assert moved["fix"] == "if others import it, move it back to a.proto"
