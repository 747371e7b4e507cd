"""Says which messages and fields nanopb generates code for, and with what type, label and storage."""

from google.protobuf.descriptor_pb2 import FieldDescriptorProto

from apigold.base.text_tree import Node
from apigold.contracts.nanopb.options import Options, choice, flag, integer
from apigold.schema.model import SCALARS, Field, Message, is_deprecated

_ALLOCATIONS = {0: "FT_DEFAULT", 1: "FT_CALLBACK", 2: "FT_STATIC", 3: "FT_IGNORE", 4: "FT_POINTER", 5: "FT_INLINE"}
_TYPES: dict[int, str] = {number: name for name, number in FieldDescriptorProto.Type.items()}
_LABELS: dict[int, str] = {number: name for name, number in FieldDescriptorProto.Label.items()}


def why_message_is_dropped(message: Message, options: Options) -> str | None:
    """Return the option because of which nanopb generates no struct for the message, if there is one."""
    own = options.of_message(message)
    if flag(own, "skip_message"):
        return "skip_message"
    return "discard_deprecated" if flag(own, "discard_deprecated") and is_deprecated(message.node) else None


def drops_extensions(message: Message, options: Options) -> bool:
    """Return whether nanopb generates the message's struct without a place for extensions."""
    return _chosen_allocation(options.of_group(message, "extensions")) == "FT_IGNORE"


def why_field_is_dropped(message: Message, field: Field, options: Options) -> str | None:
    """Return the option because of which the field is missing from its message's struct, if there is one."""
    own = options.of_field(message, field)
    if allocation(field, own) == "FT_IGNORE":
        return "FT_IGNORE"
    if field.is_extension:  # nanopb generates code only for optional extensions.
        generated = as_generated(message, field, options)
        return "its label" if generated.repeated or generated.required else None
    if flag(own, "discard_deprecated") and is_deprecated(field.node):
        return "discard_deprecated"
    if _is_in_union(message, field, options):
        assert field.oneof
        if _chosen_allocation(options.of_group(message, field.oneof)) == "FT_IGNORE":
            return f"FT_IGNORE on oneof {field.oneof}"
    return None


def as_generated(message: Message, field: Field, options: Options) -> Field:
    """Return the field as nanopb encodes it, after `type_override` and `label_override`."""
    own = options.of_field(message, field)
    kind = choice(own, "type_override", _TYPES).removeprefix("TYPE_").lower()
    if kind in SCALARS and kind != field.kind:
        field = field._replace(kind=kind, type_name="", entry=None, delimited=False, default=None)
    if (label := choice(own, "label_override", _LABELS)) and not _is_in_union(message, field, options):
        is_repeated = label == "LABEL_REPEATED"
        entry = field.entry if is_repeated else None
        field = field._replace(repeated=is_repeated, required=label == "LABEL_REQUIRED", entry=entry)
    return field


def max_size(field: Field, options: Node) -> int | None:
    """Return the size in bytes of nanopb's buffer for one value. For a string, it includes the terminating zero."""
    if field.kind == "string" and (length := integer(options, "max_length")) is not None:
        return length + 1
    return integer(options, "max_size")


def allocation(field: Field, options: Node) -> str:
    """Return how nanopb stores the field, such as `FT_STATIC`.

    By default, a field is static if all its sizes are known.
    """
    if (chosen := _chosen_allocation(options)) != "FT_DEFAULT":
        return chosen
    lacks_size = field.kind in ("string", "bytes") and max_size(field, options) is None
    lacks_count = field.repeated and integer(options, "max_count") is None
    if lacks_size or lacks_count:
        return choice(options, "fallback_type", _ALLOCATIONS) or "FT_CALLBACK"
    return "FT_STATIC"


def _chosen_allocation(options: Node) -> str:
    return choice(options, "type", _ALLOCATIONS) or "FT_DEFAULT"


def _is_in_union(message: Message, field: Field, options: Options) -> bool:
    return field.oneof is not None and not flag(options.of_group(message, field.oneof), "no_unions")
