"""Reads gogoproto's options, with their defaults."""

import re
from collections.abc import Collection

from apigold.base.option_paths import without_options
from apigold.base.text_tree import Node, scalar
from apigold.schema.model import Field, Type

PREFIX = "[gogoproto."
EXAMPLE = """// file: order.proto
import "gogoproto/gogo.proto";
message Order { string order_id = 1 [(gogoproto.%s) = "%s"]; }
// file: gogoproto/gogo.proto
syntax = "proto2"; package gogoproto; // A stand-in for gogoproto's file.
import "google/protobuf/descriptor.proto";
extend google.protobuf.FieldOptions { optional string customname = 65004; optional string jsontag = 65005; }"""
_ON_BY_DEFAULT = ("goproto_", "typedecl", "enumdecl")
# These options give a field another Go type. Each is listed with its default.
_OF_FIELD_TYPES = {
    **dict.fromkeys(("customtype", "casttype", "castkey", "castvalue", "castrepeated"), ""),
    **dict.fromkeys(("embed", "stdtime", "stdduration", "wktpointer"), "false"),
    "nullable": "true",
}


def has_options(*versions: Node) -> bool:
    return any(key.startswith(PREFIX) for options in versions for key in options)


def option_of(options: Node, name: str, default: str = "") -> str:
    return scalar(options, f"{PREFIX}{name}]") or default


def field_effects(field: Field, options: Node) -> dict[str, str]:
    """Return the effective value of each option that decides the field's Go name and type."""
    effects = {name: option_of(options, name, default) for name, default in _OF_FIELD_TYPES.items()}
    is_plain_pointer = field.file.syntax == "proto2" and not field.repeated and field.kind != "bytes"
    if not (field.value.kind == "message" or is_plain_pointer or effects["customtype"]):
        effects["nullable"] = "true"  # There is no pointer to take away.
    go_name = re.sub(r"(?:^|_|(?<=[0-9]))([a-z])", lambda found: found[1].upper(), re.sub("^_", "X_", field.name))
    return effects | {"customname": option_of(options, "customname", go_name)}


def is_on(declared: Type, option: str, overruled: Collection[str], reversed_defaults: Collection[str] = ()) -> bool:
    own, of_file = (without_options(options, overruled) for options in (declared.options, declared.file.options))
    written = option_of(own, option) or option_of(of_file, f"{option}_all")
    return written == "true" if written else option.startswith(_ON_BY_DEFAULT) != (option in reversed_defaults)
