"""Edits that the rule examples and `tests/cases/` lack, chosen because runtimes may disagree about them."""

_P2, _P3 = 'syntax = "proto2";', 'syntax = "proto3";'
_ONE, _TWO = "enum State { NEW = 0; }", "enum State { NEW = 0; PAID = 1; }"
_OPEN = "// file: state.proto\n{}\n// file: order.proto\n{} import 'state.proto';"


def _edit(old: str, new: str = "", before: str = _P3, after: str = "") -> tuple[str, str]:
    """Return two versions of a message. `before` and `after` are what stands above it, and default to the same."""
    return f"{before} message Order {{ {old} }}", f"{after or before} message Order {{ {new or old} }}"


_ITEM = "message Item { optional int32 id = 1; }"
_ENUM_USERS = {
    "list": "repeated State states = 1;",
    "packed-list": "repeated State states = 1 [packed = true];",
    "map": "map<string, State> states = 1;",
    "oneof": "oneof kind { State state = 1; }",
    "required": "required State state = 1;",
    "extension": "extensions 5; extend Order { optional State state = 5; }",
}
EDITS = {
    **{f"closed-enum-grows-in-{name}": _edit(use, "", _P2 + _ONE, _P2 + _TWO) for name, use in _ENUM_USERS.items()},
    **{
        f"open-enum-grows-in-proto2-{name}": _edit(use, "", _OPEN.format(_ONE, _P2), _OPEN.format(_TWO, _P2))
        for name, use in _ENUM_USERS.items()
    },
    **{
        f"enum-value-renamed-in-{name}": _edit(_ENUM_USERS[name], "", _TWO, _TWO.replace("PAID", "SETTLED"))
        for name in ("list", "map", "oneof")
    },
    "number-to-string": _edit("int32 id = 1;", "string id = 1;"),
    "string-to-number": _edit("string id = 1;", "int32 id = 1;"),
    "number-to-fixed": _edit("int32 id = 1;", "sfixed32 id = 1;"),
    "number-to-bool": _edit("int32 id = 1;", "bool id = 1;"),
    "long-to-unsigned": _edit("int64 id = 1;", "uint32 id = 1;"),
    "zigzag-narrowed": _edit("sint64 id = 1;", "sint32 id = 1;"),
    "packed-list-to-one": _edit("repeated int32 id = 1;", "int32 id = 1;"),
    "list-to-fixed": _edit("repeated int32 id = 1;", "repeated fixed32 id = 1;"),
    "map-value-to-string": _edit("map<string, int32> ids = 1;", "map<string, string> ids = 1;"),
    "string-to-message": _edit("string item = 1;", f"{_ITEM} Item item = 1;"),
    "proto2-bytes-to-string": _edit("optional bytes note = 1;", "optional string note = 1;", _P2),
    "proto2-extension-to-string": _edit(
        "extensions 5; extend Order { optional int32 id = 5; }",
        "extensions 5; extend Order { optional string id = 5; }",
        _P2,
    ),
    "required-to-string": _edit("required int32 id = 1;", "required string id = 1;", _P2),
    "required-renamed": _edit("required int32 id = 1;", "required int32 key = 1;", _P2),
    "required-renumbered": _edit("required int32 id = 1;", "required int32 id = 2;", _P2),
    "inner-message-to-other-wire-type": _edit(
        f"{_ITEM} Item item = 1;", f"{_ITEM.replace('Item', 'Part').replace('int32', 'string')} Part item = 1;"
    ),
    "number-reused-by-string": _edit("int32 id = 1;", "string note = 1;"),
    "numbers-of-two-wire-types-swapped": _edit("int32 id = 1; string note = 2;", "int32 id = 2; string note = 1;"),
    "message-to-duration": _edit(
        "message Span { int64 seconds = 1; int32 nanos = 2; } Span span = 1;",
        "google.protobuf.Duration span = 1;",
        after=f"{_P3} import 'google/protobuf/duration.proto';",
    ),
    "mismatch-inside-a-list": _edit(
        "repeated Item items = 1;",
        "repeated Part items = 1;",
        _ITEM + "message Part { string id = 1; int32 size = 2; }",
    ),
    "enum-to-string-in-map": _edit("map<string, State> ids = 1;", "map<string, string> ids = 1;", _ONE),
    "string-to-closed-enum": _edit("optional string state = 1;", "optional State state = 1;", _P2 + _TWO),
    "json-name-given-to-one-word": _edit("int32 id = 1;", 'int32 id = 1 [json_name = "key"];'),
    "json-name-given-to-three-words": _edit("int32 a_b_c = 1;", 'int32 a_b_c = 1 [json_name = "key"];'),
    **{
        f"only-{language}-closes-an-enum": _edit(
            "State state = 1;",
            f"State state = 1 [features.(pb.{language}).legacy_closed_enum = true];",
            f"edition = \"2023\"; import 'google/protobuf/{language}_features.proto'; {_ONE}",
        )
        for language in ("cpp", "java")
    },
    "string-default-changed": _edit(
        'optional string note = 1 [default = "a"];', 'optional string note = 1 [default = "b"];', _P2
    ),
}
