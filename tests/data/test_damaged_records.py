"""Which records an edit damages, and which finding is blamed."""

import pytest
from stored_records import damage, delimited, field, group, packed_in_any
from support import PROTO2

BIG = 2**40
ANY = 'import "google/protobuf/any.proto"; message Order { repeated google.protobuf.Any extras = 1; }'
STATE = "message Order { optional State state = 1; repeated State past = 2; }"


def check(project, before, after, name, content):
    project.schema("before", before)
    project.schema("after", after)
    project.write(name, content)
    return project.findings("diff", "before", "after", "--data", f"shop.Order={name}", "--level", "wire")


def edit(schema, *replacements):
    after = schema
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in after
        after = after.replace(old, new)
    return schema, after


BINARY = {
    "only the field that is held": (
        edit("message Order { int64 a = 1; int64 b = 2; int64 c = 3; }", "int64", "int32"),
        [field(1, 5), field(2, BIG), field(1, BIG) + field(2, BIG) + field(3, -1)],
        {"field-type-changed Order.a": (1, 2), "field-type-changed Order.b": (2, 1)},
    ),
    "the same bytes, another meaning": (
        edit("message Order { int64 a = 1; int32 b = 2; }", "int64", "uint64", "int32", "sint32"),
        [b"", field(1, 7), field(1, -1), field(2, 2)],
        {"field-type-changed Order.a": (1, 2), "field-type-changed Order.b": (1, 3)},
    ),
    "a record counts once, at any depth": (
        edit("message Order { repeated Order parts = 1; repeated int64 a = 2; }", "int64", "int32"),
        [field(1, field(2, 1)), field(1, field(1, field(2, BIG) + field(2, BIG))) + field(2, BIG)],
        {"field-type-changed Order.a": (1, 1)},
    ),
    "through a map and a oneof": (
        edit(
            "message Order { map<string, Item> items = 1; } message Item { oneof of { Price price = 1; bool free = 2; } } message Price { int64 cents = 1; }",
            "int64",
            "int32",
        ),
        [field(1, field(1, b"k"), field(2, field(2, 1))), field(1, field(1, b"k"), field(2, field(1, field(1, BIG))))],
        {"field-type-changed Price.cents": (1, 1)},
    ),
    "a map's keys and values": (
        edit("message Order { map<int64, bool> a = 1; map<string, int64> b = 2; }", "int64", "int32"),
        [field(1, field(1, 3)) + field(2, field(2, 3)), field(1, field(1, BIG)), field(2, field(2, BIG))],
        {"field-type-changed Order.a": (1, 1), "field-type-changed Order.b": (1, 2)},
    ),
    "through a group and an extension": (
        edit(
            f"{PROTO2} message Order {{ optional group G = 1 {{ optional int64 a = 1; }} extensions 9; }} message X {{ optional int64 b = 1; }} extend Order {{ optional X x = 9; }}",
            "int64",
            "int32",
        ),
        [group(1, field(1, BIG)), field(9, field(1, BIG)), field(9, field(1, 1))],
        {"field-type-changed Order.G.a": (1, 0), "field-type-changed X.b": (1, 1)},
    ),
    "inside an Any": (
        edit(ANY + " message Gift { int64 a = 1; bytes b = 2; }", "int64", "int32", "bytes", "string"),
        [
            field(1, packed_in_any("other.Thing", b"\xff")),
            field(1, packed_in_any("shop.Order", field(1, packed_in_any("shop.Gift", field(1, BIG))))),
            field(1, packed_in_any("shop.Gift", field(2, b"\xff"))),
        ],
        {"field-type-changed Gift.a": (1, 1), "field-type-changed Gift.b": (1, 2)},
    ),
    "an Any that one schema cannot unpack, among others": (
        edit(ANY + " message Gift { bytes a = 1; int64 b = 2; }", "bytes", "Gift", "int64", "int32"),
        [field(1, packed_in_any("shop.Gift", gift)) for gift in (b"\xff", b"", field(1, b"\xff"), field(2, BIG))],
        {"field-type-changed Gift.a": (1, 2), "field-type-changed Gift.b": (1, 3)},
    ),
    "an Any whose type is renamed": (
        edit(ANY + " message Gift { int64 a = 1; }", "Gift", "Present"),
        [b"", field(1, packed_in_any("shop.Gift", b""))],
        {"message-renamed Present": (1, 1)},
    ),
    "a renamed message is still read": (
        edit("message Order { Item item = 1; } message Item { int64 a = 1; }", "Order", "Sale", "int64", "int32"),
        [field(1, field(1, 1)), field(1, field(1, BIG))],
        {"field-type-changed Item.a": (1, 1)},
    ),
    "the message is removed": (
        ("message Order { int64 a = 1; }", "message Other { string b = 2; bool c = 3; }"),
        [b"", b""],
        {"message-removed Order": (2, 0)},
    ),
    "the field that swapped the type": (
        edit("message Order { A x = 1; } message A { int64 n = 1; } message B { int32 n = 1; }", "A x", "B x"),
        [field(1, field(1, 1)), field(1, field(1, BIG))],
        {"field-type-changed Order.x": (1, 1)},
    ),
    "bytes that are no text": (
        edit("message Order { bytes a = 1; int64 b = 2; bytes c = 3; }", "bytes", "string", "int64", "int32"),
        [field(1, b"ok"), field(1, b"\xff") + field(2, BIG) + field(3, b"ok")],
        {"field-type-changed Order.a": (1, 1), "field-type-changed Order.b": (1, 1)},
    ),
    "bytes that are no message": (
        edit("message Order { bytes a = 1; int64 b = 2; bytes c = 3; }", "bytes", "Order", "int64", "int32"),
        [field(1, field(2, 1)), field(1, b"\xff") + field(2, BIG) + field(3, b"")],
        {"field-type-changed Order.a": (1, 1), "field-type-changed Order.b": (1, 1)},
    ),
    "a string starts to be verified": (
        (
            f"{PROTO2} message Order {{ repeated string a = 1; map<string, string> b = 2; }}",
            "message Order { repeated string a = 1; map<string, string> b = 2; }",
        ),
        [field(1, b"ok"), field(1, b"\xff"), field(2, field(2, b"\xff")), field(2, field(1, b"\xff"))],
        {"field-utf8-validation-changed Order.a": (1, 1), "field-utf8-validation-changed Order.b": (2, 2)},
    ),
    "several values, and room for one": (
        edit("message Order { repeated string a = 1; }", "repeated ", ""),
        [field(1, b"x"), field(1, b"x") + field(1, b"y")],
        {"field-label-changed Order.a": (1, 1)},
    ),
    "fields that join a oneof": (
        ("message Order { int32 a = 1; int32 b = 2; }", "message Order { oneof o { int32 a = 1; int32 b = 2; } }"),
        [field(1, 1), field(2, 1), field(1, 1) + field(2, 1)],
        {"oneof-fields-joined Order.a": (1, 2)},
    ),
    "a moved field, and a reused number": (
        ("message Order { int32 a = 1; int32 b = 2; }", "message Order { int32 a = 5; string c = 2; }"),
        [b"", field(1, 1), field(2, 1)],
        {"field-number-changed Order.a": (1, 1), "field-number-reused Order.c": (1, 2)},
    ),
    "a new requirement, and a new default": (
        (
            f"{PROTO2} message Order {{ optional int32 a = 1; optional int32 b = 2 [default = 1]; }}",
            f"{PROTO2} message Order {{ required int32 a = 1; optional int32 b = 2 [default = 2]; }}",
        ),
        [field(1, 0) + field(2, 1), field(2, 1), field(1, 1)],
        {"field-label-changed Order.a": (1, 1), "field-default-changed Order.b": (1, 2)},
    ),
    "the value that a closed enum loses": (
        edit(f"{PROTO2} enum State {{ A = 0; B = 1; C = 2; D = 3; }} {STATE}", "B = 1; C = 2;", ""),
        [field(1, 3), field(2, 3) + field(2, 2), field(1, 2)],
        {"enum-value-removed State.C": (2, 1)},
    ),
    "values that trade numbers": (
        edit(f"enum State {{ A = 0; B = 1; C = 2; D = 3; }} {STATE}", "B = 1; C = 2", "B = 2; C = 1"),
        [field(1, 3), field(1, 1)],
        {"enum-value-number-changed State.C": (1, 1)},
    ),
    "the wire has no names, and keeps a removed field": (
        ("message Order { int32 a = 1; int32 b = 2; string c = 3; }", "message Order { int32 z = 1; bytes c = 3; }"),
        [field(1, 1) + field(2, 1) + field(3, b"x")],
        {},
    ),
    "a number that only the data remembers": (
        edit(
            "message Order { repeated Item items = 1; } message Item { }",
            "Item { }",
            "Item { Order a = 7; bool b = 8; }",
        ),
        [field(8, 1), field(1, field(7, b"\xff")), field(1, field(7, 1))],
        {"field-number-reused Item.a": (2, 1)},
    ),
    "such a number in an Any": (
        edit(ANY + " message Gift { }", "Gift { }", "Gift { bool a = 7; }"),
        [field(1, packed_in_any("shop.Gift", field(7, 1)))],
        {"field-number-reused Gift.a": (1, 0)},
    ),
}


@pytest.mark.parametrize("case", BINARY)
def test_binary_records(project, case):
    schemas, records, expected = BINARY[case]
    findings = check(project, *schemas, "orders.delimited", delimited(*records))
    assert damage(findings) == expected
    for finding in findings:
        if "records" in finding:
            assert finding["records"]["read"] == len(records)
            assert finding["severity"] == "error" or not finding["records"]["damaged"]


NAMED = "enum State { A = 0; B = 1; C = 2; } message Order { int32 max_tries = 1; State state = 2; repeated Order parts = 3; int64 total = 4; }"
SPELLED = {
    "text: a name, even with a zero": (["max_tries", "tries", "total", "sum"], "parts { max_tries: 0 }", ["field-renamed Order.tries"]),
    "text: every fault, not just the first": (
        ["max_tries", "tries", "B =", "Z =", "C =", "Y =", "int64", "int32"],
        f"max_tries: 1 state: B total: {BIG}",
        ["enum-value-renamed State.Z", "field-renamed Order.tries", "field-type-changed Order.total"],
    ),
    "text: an enum value by its number": (["max_tries", "tries", "B =", "Z ="], "max_tries: 1 state: 1", ["field-renamed Order.tries"]),
    "text: a field that is reserved now": (["int64 total = 4", 'reserved 4; reserved "total"'], "total: 0", ["field-retired Order.total"]),
    "text: numbers and encodings do not matter": (["= 4", "= 5", "int32", "sint32", "B = 1; C = 2", "B = 2; C = 1"], "total: 1 max_tries: 2 state: B", []),
    "text: an empty list": (["parts", "pieces"], "parts: []", ["field-renamed Order.pieces"]),
    "json: the name that is kept": (["max_tries = 1", 'tries = 1 [json_name = "maxTries"]'], '{"maxTries": 1}', []),
    "json: the name that is not": (["max_tries = 1", 'tries = 1 [json_name = "maxTries"]'], '{"max_tries": 1}', ["field-renamed Order.tries"]),
    "json: a number in quotes is a string too": (["int64", "string"], '{"total": "5"}', []),
    "json: a bare one is not": (["int64", "string"], '{"total": 5}', ["field-type-changed Order.total"]),
    "json: out of range, deep down": (["int64", "int32", "B =", "Z ="], f'{{"parts": [{{"total": "{BIG}", "state": "C"}}]}}', ["field-type-changed Order.total"]),
    "json: a removed value": (["B = 1;", "", "C = 2;", ""], '{"state": "C"}', ["enum-value-removed State.C"]),
}  # fmt: skip


@pytest.mark.parametrize("case", SPELLED)
def test_records_that_spell_names(project, case):
    replacements, record, expected = SPELLED[case]
    name = "order.txtpb" if case.startswith("text") else "order.json"
    assert sorted(damage(check(project, *edit(NAMED, *replacements), name, record))) == expected


@pytest.mark.parametrize(
    ("name", "record"),
    [
        ("order.txtpb", "extras { [type.googleapis.com/shop.Gift] { a: 1 } }"),
        ("order.json", '{"extras": [{"@type": "type.googleapis.com/shop.Gift", "a": 1}]}'),
    ],
)
def test_an_any_that_is_spelled_out(project, name, record):
    schemas = edit(ANY + " message Gift { int32 a = 1; int32 b = 2; }", " a =", " y =", " b =", " z =")
    assert list(damage(check(project, *schemas, name, record))) == ["field-renamed Gift.y"]


def test_a_fix_offers_no_number_that_the_records_hold(project):
    schemas = edit("message Order { int64 a = 1; }", "int64", "int32")
    (finding,) = check(project, *schemas, "order.binpb", field(2, 1) + field(3, b"x"))
    assert finding["fix"].endswith("the free number 4")
    assert finding["records"] == {"read": 1, "damaged": 0, "first": None}
    assert finding["severity"] == "error"


def test_a_finding_that_the_data_does_not_reach_says_nothing_of_it(project):
    schemas = edit("message Order { int64 a = 1; } message Other { int64 a = 1; }", "int64", "int32")
    findings = check(project, *schemas, "order.binpb", field(1, BIG))
    assert {finding["symbol"]: "records" in finding for finding in findings} == {
        "shop.Order.a": True,
        "shop.Other.a": False,
    }


def test_nanopb_has_no_room_for_a_record(project):
    project.write("before/schema.options", "shop.Order.note max_size:8")
    project.write("after/schema.options", "shop.Order.note max_size:4")
    schema, notes = "message Order { string note = 1; }", [b"abc", b"never fitted", b"abcd"]
    findings = check(project, schema, schema, "orders.delimited", delimited(*(field(1, note) for note in notes)))
    assert damage(findings) == {"nanopb-limit-lowered Order.note": (1, 2)}
