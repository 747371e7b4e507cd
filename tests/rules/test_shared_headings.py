"""Related edits share one heading and one fix, and are still accepted one by one."""

import re
from typing import NamedTuple

import pytest
from support import EDITION_2023


def many(template, count=20):
    return "\n".join(template.replace("#", str(number)) for number in range(1, count + 1))


class Case(NamedTuple):
    before: str
    after: str
    says: list[str]
    errors: int = 1


TYPES = "message Ask {} message Reply {}"
GET, PUT, CUT = (f"rpc {name}(Ask) returns (Reply);" for name in ("Get", "Put", "Cut"))
USER = '// file: cart.proto\npackage cart; import "tax.proto"; message Cart { %s rate = 1; } %s\n// file: tax.proto\npackage tax; %s'
CASES = {
    "fields dropped": Case(
        "message M { bool a = 1; bool b = 2; string c = 3 [deprecated = true]; bool d = 7; }",
        "message M { bool a = 1; reserved 7; }",
        [
            "restore b and d in shop.M, mark them deprecated, and drop their reservations; when a later change removes "
            'them, add `reserved 2; reserved "b", "d";` to shop.M; add `reserved 3; reserved "c";` to shop.M\n'
        ],
    ),
    "values dropped in an edition": Case(
        f"{EDITION_2023} enum E {{ Z = 0; A = 1; B = 3; }}",
        f"{EDITION_2023} enum E {{ Z = 0; }}",
        ["add `reserved 1, 3; reserved A, B;` to shop.E"],
    ),
    "fields dropped from two messages": Case(
        "message M { bool a = 1; } message N { bool b = 1; }", "message M {} message N {}", [], errors=2
    ),
    "values prefixed, and one reworded": Case(
        "enum Hue { NONE = 0; RED = 1; TAN = 2; }",
        "enum Hue { HUE_UNSPECIFIED = 0; HUE_RED = 1; HUE_TAN = 2; }",
        ["fix     restore the names NONE, RED and TAN; each"],
    ),
    "a type changed in twenty messages": Case(
        many("message M# { int32 size# = #; }"), many("message M# { int64 size# = #; }"), ["M17.size17", "likewise for"]
    ),
    "two fields dropped from twenty packages": Case(
        many("// file: f#.proto\npackage p#; message M { bool a = 1; bool b = 2; }"),
        many("// file: f#.proto\npackage p#; message M {}"),
        ['`reserved 1 to 2; reserved "a", "b";`', "likewise for"],
    ),
    "twenty enums prefixed": Case(
        many("message M# { enum E# { A = 0; B = 1; } }"),
        many("message M# { enum E# { E#_A = 0; E#_B = 1; } }"),
        ["restore the names A and B"],
    ),
    "three different edits": Case(
        "message M { int32 a = 1; int32 b = 2; int32 c = 3; }",
        "message M { string a = 1; double b = 2; bytes c = 3; }",
        [],
        errors=3,
    ),
    "RPCs moved to a new service": Case(
        f"{TYPES} service S {{ {GET} {PUT} {CUT} }}",
        f"{TYPES} service S {{ {GET} }} service T {{ {PUT} {CUT} }}",
        ["shop.S.Put moved to service shop.T", "restore Put and Cut in shop.S, and mark them deprecated"],
    ),
    "RPCs moved to another package, and one removed": Case(
        f'// file: a.proto\n{TYPES} service S {{ {GET} {PUT} {CUT} }}\n// file: b.proto\npackage b; service T {{}}',
        f'// file: a.proto\n{TYPES} service S {{}}\n// file: b.proto\npackage b; import "a.proto"; service T {{ {(PUT + CUT).replace("(", "(shop.")} }}',
        ["shop.S.Cut moved to service b.T", "shop.S.Get was removed"],
        errors=2,
    ),
    "a service merged into another": Case(
        f"{TYPES} service S {{ {GET} }} service T {{ {PUT} {CUT} }}",
        f"{TYPES} service S {{ {GET} {PUT} }}",
        ["service shop.T was removed, and 1 of its 2 RPCs moved to shop.S"],
    ),
    "a type moved to another package and rewritten": Case(
        USER % ("Rate", "message Rate { bool a = 1; reserved 2; bool b = 3; bool c = 4; }", ""),
        USER % ("tax.Rate", "", "message Rate { bool a = 1; string d = 2; }"),
        ["message cart.Rate is now tax.Rate", "tax.Rate.d takes number 2", 'reserved "b", "c";'],
    ),
    "a type without users moved to another package": Case(
        "// file: a.proto\nmessage K {} message M { bool a = 1; }\n// file: b.proto\npackage b; message K {}",
        "// file: a.proto\nmessage K {}\n// file: b.proto\npackage b; message K {} message M { bool a = 1; bool b = 2; }",
        ["message shop.M was removed, and may have moved to the new b.M"],
    ),
    "a type moved to another file and edited": Case(
        "// file: a.proto\nmessage K {} message M { int32 n = 1; }",
        "// file: a.proto\nmessage K {}\n// file: b.proto\nmessage M { string n = 1; }",
        ["error: shop.M.n was int32", "shop.M moved from a.proto to b.proto", "0 warnings"],
    ),
    "a message named like its file": Case(
        "// file: order.proto\nmessage K {} message Order {}",
        "// file: order.proto\nmessage K {}",
        ["error: message shop.Order was removed", "`shop.OrderOuterClass` becomes"],
    ),
    "a nested message named like its file": Case(
        "// file: order.proto\nmessage K {} message M { message Order {} }",
        "// file: order.proto\nmessage K {}",
        ["error: message shop.M was removed", "`shop.OrderOuterClass` becomes"],
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_related_edits_share_a_heading(project, case):
    project.schema("before", case.before)
    project.schema("after", case.after)
    text = project.run("diff", "before", "after").expect(1, *case.says).out
    assert text.count(": error: ") == text.count("\n  fix ") == case.errors, text
    assert re.search(rf"(?m)^{case.errors} errors?,", text) and len(text.splitlines()) <= 30


@pytest.mark.parametrize(
    ("name", "only"),
    [
        ("fields dropped", "shop.M.b"),
        ("a type changed in twenty messages", "shop.M1.size1"),
        ("RPCs moved to a new service", "shop.S.Put"),
        ("a type moved to another package and rewritten", "message-renamed"),
    ],
)
def test_accepting_one_edit_accepts_no_other_under_its_heading(project, name, only):
    project.write("apigold.toml", 'sources = ["proto"]\n')
    project.schema("proto", CASES[name].before)
    project.run("--update").expect(0)
    project.schema("proto", CASES[name].after)
    project.run("--update", "--accept", "Unused", "--only", only).expect(1, "0 warnings, 1 accepted break")
    (accepted,) = [finding for finding in project.findings() if finding["accepted"]]
    assert only in (accepted["symbol"], accepted["rule"])


def test_what_was_one_error_is_one_accepted_break(project):
    case = CASES["a type moved to another package and rewritten"]
    project.write("apigold.toml", 'sources = ["proto"]\n')
    project.schema("proto", case.before)
    project.run("--update").expect(0)
    project.schema("proto", case.after)
    project.run("--update", "--accept", "Shared").expect(0, "1 accepted break,")


def test_each_of_twenty_similar_edits_keeps_its_own_fix(project):
    found = project.diff(*CASES["a type changed in twenty messages"][:2])
    assert sum(finding["is_cause"] for finding in found) == 1
    assert all(finding["fix"].startswith(f"restore `int32 {finding['symbol'].split('.')[-1]} ") for finding in found)
