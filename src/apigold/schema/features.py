"""Resolves the features of protobuf editions. proto2 and proto3 are treated as editions with their own defaults."""

from collections.abc import Mapping

from apigold.base.text_tree import Node, child, scalar

Features = Mapping[str, str]

# This is not a real feature. A rule adds it to a field so that the search for a witness treats the field's open enum
# as closed, as Java and C++ do in some files.
READS_ENUM_AS_CLOSED = "reads enum as closed"

_PROTO2 = {
    "field_presence": "EXPLICIT",
    "enum_type": "CLOSED",
    "repeated_field_encoding": "EXPANDED",
    "utf8_validation": "NONE",
    "message_encoding": "LENGTH_PREFIXED",
    "default_symbol_visibility": "EXPORT_ALL",
    "cpp.legacy_closed_enum": "true",
    "cpp.string_type": "STRING",
    "cpp.enum_name_uses_string_view": "false",
    "go.api_level": "API_OPEN",
    "go.legacy_unmarshal_json_enum": "true",
    "go.strip_enum_prefix": "STRIP_ENUM_PREFIX_KEEP",
    "java.large_enum": "false",
    "java.legacy_closed_enum": "true",
    "java.nest_in_file_class": "LEGACY",
    "java.use_old_outer_classname_default": "true",
    "java.utf8_validation": "DEFAULT",
}
_2023 = _PROTO2 | {
    "enum_type": "OPEN",
    "repeated_field_encoding": "PACKED",
    "utf8_validation": "VERIFY",
    "cpp.legacy_closed_enum": "false",
    "go.legacy_unmarshal_json_enum": "false",
    "java.legacy_closed_enum": "false",
}
DEFAULTS = {
    "proto2": _PROTO2,
    "proto3": _2023 | {"field_presence": "IMPLICIT"},
    "EDITION_2023": _2023,
    "EDITION_2024": _2023
    | {
        "default_symbol_visibility": "EXPORT_TOP_LEVEL",
        "cpp.string_type": "VIEW",
        "cpp.enum_name_uses_string_view": "true",
        "go.api_level": "API_OPAQUE",
        "java.nest_in_file_class": "NO",
        "java.use_old_outer_classname_default": "false",
    },
}


def resolved(inherited: Features, declaration: Node) -> Features:
    """Return the features that apply to a declaration: the inherited ones, overridden by those that it sets.

    A feature of one language, such as `features.(pb.cpp).string_type`, has the key `cpp.string_type`.
    """
    written = child(declaration, "options", "features")
    if not written:
        return inherited
    features = dict(inherited)
    for key in written:
        if language := child(written, key):
            features |= {f"{key[1:-1].removeprefix('pb.')}.{name}": scalar(language, name) for name in language}
        else:
            features[key] = scalar(written, key)
    if features["go.api_level"] == "API_LEVEL_UNSPECIFIED":
        features["go.api_level"] = "API_OPEN"
    return features
