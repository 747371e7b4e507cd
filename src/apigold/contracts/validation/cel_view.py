"""Describes a field's declaration as a CEL expression sees it."""

from apigold.schema.model import Field, Message

_CEL_TYPES = {
    "float": "double",
    **dict.fromkeys(("enum", "int32", "int64", "sint32", "sint64", "sfixed32", "sfixed64"), "int"),
    **dict.fromkeys(("uint32", "uint64", "fixed32", "fixed64"), "uint"),
}


def cel_view(field: Field | None) -> str:
    """Describe all that CEL can see of a field's declaration, such as `repeated uint`."""
    if field is None:
        return "absent"
    return f"{value_view(field)} with presence" if field.has_presence else value_view(field)


def has_changed_fields(old: Message, new: Message) -> bool:
    """Tell whether CEL could see a difference in any field that the old message had."""
    views = {field.name: cel_view(field) for field in new.fields}
    return any(views.get(field.name) != cel_view(field) for field in old.fields)


def value_view(field: Field) -> str:
    kind = field.value.type_name if field.value.type_name.startswith("google.protobuf.") else field.value.kind
    view = _CEL_TYPES.get(kind, kind)
    if field.entry:
        return f"map of {value_view(field.key)} to {view}"
    if field.repeated:
        return f"repeated {view}"
    return view if field.default is None else f"{view} = {field.default}"
