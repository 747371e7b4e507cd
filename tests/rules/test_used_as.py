"""Uses that turn names into data. Each is judged at the level that watches least."""

import pytest
from google.protobuf import descriptor_pb2, json_format, message_factory, text_format
from support import PROTO2, protoc


def errors(project, use, symbols, before, after):
    override = f'[[overrides]]\nsymbols = ["{symbols}"]\nused-as = ["{use}"]' if use else ""
    project.write("apigold.toml", f'level = "wire"\n{override}')
    project.schema("before", before)
    project.schema("after", after)
    found = project.findings("diff", "before", "after")
    return {finding["symbol"]: finding for finding in found if finding["severity"] == "error"}


@pytest.mark.parametrize(
    ("symbols", "after", "expected"),
    [
        ("shop.*", "message Settled { int64 n = 1; message Line { bool b = 1; } }", ["shop.Settled"]),
        ("shop.Paid", "package store; message Paid { int64 n = 1; message Line { bool b = 1; } }", ["store.Paid"]),
        ("shop.Paid.Line", "message Settled { int64 n = 1; message Line { bool b = 1; } }", ["shop.Settled.Line"]),
        ("shop.Paid", "message Paid { int64 sum = 1; message Row { bool b = 1; } }", []),
        ("shop.Paid", "enum Other { A = 0; }", ["shop.Paid"]),
    ],
)
def test_any_holds_the_full_name(project, symbols, after, expected):
    found = errors(project, "any", symbols, "message Paid { int64 n = 1; message Line { bool b = 1; } }", after)
    assert list(found) == expected
    assert all("shop.Paid" in finding["witness"]["written"] for finding in found.values())
    assert all(finding["decided_by"] == 'overrides #1: used-as = ["any"]' for finding in found.values())


# Each is a message's body before and after, and a message in text format that sets what changes.
EDITS = [
    ("int32 retry_count = 1;", 'int32 retries = 1 [json_name = "retryCount"];', "retry_count: 1"),
    ("int32 a = 1;", 'int32 a = 1 [json_name = "b"];', "a: 1"),
    ("int32 a_b = 1;", 'int32 a_b = 1 [json_name = "b"];', "a_b: 1"),
    ("int32 a = 1;", 'reserved 1; reserved "a";', "a: 1"),
    ("oneof o { int32 a = 1; }", "oneof p { int32 a = 1; }", "a: 1"),
    ("enum E { Z = 0; A = 1; } E e = 1;", "enum E { Z = 0; B = 1; } E e = 1;", "e: A"),
    ("enum E { Z = 0; A = 1; } E e = 1;", "enum E { option allow_alias = true; Z = 0; B = 1; A = 1; } E e = 1;", "e: A"),
    ("enum E { Z = 0; A = 1; } E e = 1;", "enum E { Z = 0; A = 1; } int32 e = 1;", "e: A"),
    ("message I { bool a = 1; } map<int32, I> m = 1;", "message I { bool b = 1; } map<int32, I> m = 1;", "m { value { a: true } }"),
    ("message I { bool a = 1; } I i = 1;", "message J { bool a = 1; } J i = 1;", "i { a: true }"),
    ("message I { bool a = 1; } I i = 1;", "message I { bool a = 1; } message J { bool b = 1; } J i = 1;", "i { a: true }"),
]  # fmt: skip


def classes_in(project, side):
    protoc(side, f"-o{side}.binpb", "schema.proto")
    files = descriptor_pb2.FileDescriptorSet.FromString((project / f"{side}.binpb").read_bytes()).file
    return message_factory.GetMessages(files)


@pytest.mark.parametrize("use", ["text", "strict-json"])
def test_a_backward_error_is_where_the_real_parser_refuses_old_data(project, use):
    sides = ["\n".join(f"message M{n} {{ {edit[side]} }}" for n, edit in enumerate(EDITS)) for side in (0, 1)]
    found = errors(project, use, "shop.M*", *sides)
    old, new = classes_in(project, "before"), classes_in(project, "after")
    refused = set()
    for number, (*_, text) in enumerate(EDITS):
        name = f"shop.M{number}"
        try:
            if use == "text":
                text_format.Parse(text, new[name]())
            else:
                sent = text_format.Parse(text, old[name]())
                for by_own_name in (False, True):
                    json_format.Parse(
                        json_format.MessageToJson(sent, preserving_proto_field_name=by_own_name), new[name]()
                    )
        except (text_format.ParseError, json_format.ParseError):
            refused.add(f"M{number}")
    assert len(refused) > 4
    assert all(finding["witness"]["read"].startswith("parse error") for finding in found.values())
    assert {name.split(".")[1] for name, finding in found.items() if "backward" in finding["breaks"]["json"]} == refused


def test_a_use_reaches_what_the_message_holds_and_nothing_else(project):
    schema = (
        "message Config {{ repeated Retry r = 1; }} message Retry {{ bool {0} = 1; }} message Log {{ bool {0} = 1; }}"
    )
    found = errors(project, "text", "shop.Config", schema.format("a"), schema.format("b"))
    assert list(found) == ["shop.Retry.b"]
    assert "inside shop.Config" in found["shop.Retry.b"]["message"]


def test_text_names_an_extension_in_full(project):
    schema = PROTO2 + "message Config { extensions 9; } extend Config { optional bool %s = 9; }"
    assert list(errors(project, "text", "shop.Config", schema % "a", schema % "b")) == ["shop.b"]


def test_an_old_strict_reader_refuses_what_is_added(project):
    before, after = "enum E { Z = 0; %s } message M { E e = 1; %s }", ("A = 1;", "bool b = 2;")
    found = errors(project, "strict-json", "shop.M", before % ("", ""), before % after)
    assert sorted(found) == ["shop.E.A", "shop.M.b"]
    assert all(finding["breaks"] == {"json": ["forward"]} for finding in found.values())
    project.run("diff", "before", "after", "--direction", "backward").expect(0)


def test_a_mask_is_inferred_for_the_message_beside_it_as_far_as_paths_go(project):
    schema = """import "google/protobuf/field_mask.proto";
    message Book { Cover cover = 1; repeated Page pages = 2; bool NAME = 3; } message Cover { bool NAME = 1; }
    message Page { bool NAME = 1; } message Options { bool NAME = 1; } message Filter { bool NAME = 1; }
    message Stored { bool NAME = 1; } message Record { Stored stored = 1; google.protobuf.FieldMask mask = 2; }
    message Update { Book book = 1; google.protobuf.FieldMask update_mask = 2; Options options = 3; }
    message Tag { bool NAME = 1; } message UpdateTagsRequest { repeated Tag tags = 1; google.protobuf.FieldMask m = 2; }
    message List { Filter filter = 1; google.protobuf.FieldMask read_mask = 2; }
    service Books { rpc UpdateBook(Update) returns (Book); rpc ListBooks(List) returns (Page); }"""
    sides = schema.replace("NAME", "a"), schema.replace("NAME", "b")
    inferred = {"shop.Book.b", "shop.Cover.b", "shop.Tag.b"}
    assert set(errors(project, None, "", *sides)) == inferred
    assert set(errors(project, "field-mask", "shop.Stored", *sides)) == inferred | {"shop.Stored.b"}
