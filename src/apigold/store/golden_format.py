"""Parses and validates one golden, and tells apigold's goldens from the files of other tools."""

import re

from apigold.base.errors import ApigoldError
from apigold.base.full_names import default_json_name, qualified
from apigold.base.text_tree import Node, child, children, scalar, scalars
from apigold.files import text
from apigold.store import names
from apigold.store.textproto import INTEGER, STRING, Shape, parse

EDITIONS = ("EDITION_2023", "EDITION_2024")

_NAME = re.compile(r'"[A-Za-z_]\w*"', re.ASCII)
_TYPE_NAME = re.compile(r'"(?:\.[A-Za-z_]\w*)+"', re.ASCII)
_GAP = r"(?:\s|#.*+\n)*+"
_BOOL = re.compile("true|false")
_VISIBILITY = re.compile("VISIBILITY_(?:UNSET|LOCAL|EXPORT)")
_RANGE = Shape({"start": INTEGER, "end": INTEGER, "options": None}, required=("start", "end"))
_FIELD = Shape(
    {
        "name": _NAME,
        "extendee": _TYPE_NAME,
        "number": INTEGER,
        "label": re.compile("LABEL_(?:OPTIONAL|REQUIRED|REPEATED)"),
        "type": re.compile("TYPE_(?:DOUBLE|FLOAT|(?:[SU]?INT|S?FIXED)(?:32|64)|BOOL|STRING|BYTES|GROUP|MESSAGE|ENUM)"),
        "type_name": _TYPE_NAME,
        "default_value": STRING,
        "options": None,
        "oneof_index": INTEGER,
        "json_name": STRING,
        "proto3_optional": _BOOL,
    },
    required=("name", "number", "label", "type"),
)
_EXTENSION = _FIELD._replace(required=(*_FIELD.required, "extendee"))
_ENUM = Shape(
    {
        "name": _NAME,
        "value": Shape({"name": _NAME, "number": INTEGER, "options": None}, required=("name", "number")),
        "options": None,
        "reserved_range": _RANGE,
        "reserved_name": STRING,
        "visibility": _VISIBILITY,
    },
    required=("name", "value"),
    repeated=("value", "reserved_range", "reserved_name"),
)
_message_lists: dict[str, Shape | re.Pattern[str] | None] = {
    "field": _FIELD,
    "nested_type": None,
    "enum_type": _ENUM,
    "extension_range": _RANGE,
    "extension": _EXTENSION,
    "oneof_decl": Shape({"name": _NAME, "options": None}, required=("name",)),
    "reserved_range": _RANGE,
    "reserved_name": STRING,
}
_message_members = {"name": _NAME, "options": None, "visibility": _VISIBILITY, **_message_lists}
_MESSAGE = _message_members["nested_type"] = Shape(_message_members, ("name",), tuple(_message_lists))
_METHOD = Shape(
    {
        "name": _NAME,
        "input_type": _TYPE_NAME,
        "output_type": _TYPE_NAME,
        "options": None,
        "client_streaming": _BOOL,
        "server_streaming": _BOOL,
    },
    required=("name", "input_type", "output_type"),
)
_file_lists: dict[str, Shape | re.Pattern[str] | None] = {
    "import": STRING,
    "import_public": STRING,
    "import_weak": STRING,
    "import_option": STRING,
    "message": _NAME,
    "enum_type": _ENUM,
    "service": Shape({"name": _NAME, "method": _METHOD, "options": None}, ("name",), ("method",)),
    "extension": _EXTENSION,
}
_file_header = {"syntax": re.compile('"(?:proto[23]|EDITION_\\w+)"'), "package": STRING, "options": None}
_MESSAGE_BODY = Shape({"descriptor": _MESSAGE}, required=("descriptor",))
_FILE_BODY = Shape(_file_header | _file_lists, ("syntax",), tuple(_file_lists))
_IMPORT_BODY = Shape({"file": STRING, **_file_header, "descriptor": _MESSAGE, "enum_type": _ENUM}, ("file", "syntax"))


def _body_of(path: str) -> tuple[str, Shape]:
    """Return the top-level key and the grammar of the kind of golden that belongs at this path."""
    if path.startswith(names.FILES):
        return "proto_file", _FILE_BODY
    return ("imported_type", _IMPORT_BODY) if path.startswith(names.IMPORTS) else ("tf_proto", _MESSAGE_BODY)


def is_foreign(path: str, data: bytes, expected: bool) -> bool:
    """Return whether a file in the goldens folder belongs to another tool, and so must be left alone.

    A file with the top-level key of a golden is apigold's. A file without it counts as a damaged golden if the schema
    needs a golden at its path (`expected`), or if it has a golden's name and looks empty, cut short or like a Git LFS
    pointer. TensorFlow's `tf_module` and `tf_class` goldens are never taken for damaged ones.
    """
    content, key = text.decode(data), _body_of(path)[0]
    # The first test is for the spelling that apigold writes, and saves compiling the pattern.
    if f"\n{key} {{" in content or re.search(rf"(?m)^[^#\n]*?(?<![\w\"]){key}{_GAP}:?{_GAP}[{{<]", content):
        return False
    looks_damaged = re.match(r"""\s*\Z|version https://git-lfs|path\b[^{]*\Z""", content)
    expected = expected or bool(looks_damaged and re.search(r"(?:^|[./])-[a-z]|\.proto\.pbtxt$", path))
    return not expected or bool(re.search(r"\btf_(?:module|class)\s*+:?\s*+[{<]", content))


def read_golden(path: str, data: bytes, label: str) -> Node:
    """Parse and validate a golden, and return its body. A `json_name` that equals the default is dropped."""
    key, body_shape = _body_of(path)
    content = text.decode(data)
    root = parse(content, label, Shape({"path": STRING, key: body_shape}, required=("path", key)))
    body = child(root, key)

    def error_at(needle: str, cause: str) -> ApigoldError:
        return ApigoldError(f"{label}:{content.count(chr(10), 0, max(content.find(needle), 0)) + 1}: {cause}")

    subject, expected = scalar(root, "path"), names.subject_of(path)
    if subject != expected:
        raise error_at("path", f"`path` is {subject}, but the file name says {expected}")
    syntax = scalar(body, "syntax", "proto3")
    if syntax not in ("proto2", "proto3", *EDITIONS):
        raise error_at(syntax, f"{syntax} is newer than this apigold knows; upgrade apigold")
    for field in children(body, "extension"):
        _drop_default_json_name(field)
    pending = children(body, "descriptor")
    while pending:
        message = pending.pop()
        pending += children(message, "nested_type")
        oneofs = len(message.get("oneof_decl", ()))
        for field in children(message, "field") + children(message, "extension"):
            _drop_default_json_name(field)
            if "oneof_index" in field and not 0 <= int(field["oneof_index"][0]) < oneofs:
                raise error_at(field["name"][0], f"field {field['name'][0]} is in a oneof that is not declared")
            if ("type_name" in field) != (field["type"][0] in ("TYPE_MESSAGE", "TYPE_GROUP", "TYPE_ENUM")):
                raise error_at(field["name"][0], f"`type` and `type_name` of field {field['name'][0]} disagree")
        for attribute in ("name", "number"):
            seen = set()
            for field in children(message, "field"):
                if (value := field[attribute][0]) in seen:
                    raise error_at(field["name"][0], f"two fields have the {attribute} {value}")
                seen.add(value)
    return body


def _drop_default_json_name(field: Node) -> None:
    if "json_name" in field and scalar(field, "json_name") == default_json_name(scalar(field, "name")):
        del field["json_name"]


def with_subject(golden: bytes, subject: str) -> bytes:
    """Replace the full name in the first line of a newly dumped golden, to store it under an alias."""
    return f'path: "{subject}"\n'.encode() + golden.partition(b"\n")[2]


def declared_in(file_body: Node) -> list[str]:
    """Return the full names of the top-level declarations in a file's golden."""
    others = [
        scalar(node, "name") for key in ("enum_type", "service", "extension") for node in children(file_body, key)
    ]
    return [qualified(scalar(file_body, "package"), name) for name in scalars(file_body, "message") + others]
