"""Writes the declarations that a repair adds: a member of the old version, or the field that replaces one."""

import re

from apigold.base.full_names import default_json_name, qualified, scope_chain
from apigold.base.text_tree import Node, child, scalar
from apigold.compare.messages import MessagePair
from apigold.compare.numbering import Numbering
from apigold.compare.repairs import Restore
from apigold.rules.options.generators.gogoproto.tags import GO_ENCODING_TAGS
from apigold.schema import proto_text
from apigold.schema.index import Schema
from apigold.schema.model import ALL_IMPORTS, EnumValue, Field


def restored_values(numbering: Numbering, values: list[EnumValue]) -> Restore:
    """Write deleted enum values, which share one number, marked deprecated."""
    lines = [proto_text.value_declaration(value._replace(node=_deprecated(value.node))) for value in values]
    imports = _lost_imports(numbering) if any(_has_custom_options(value.node) for value in values) else []
    return Restore(values[0].name, values[0].number, "\n".join(lines), imports=tuple(imports))


def restored_field(message: MessagePair, field: Field) -> Restore | None:
    """Write a field of the old version, marked deprecated. Return None if it cannot be written any more."""
    schemas, type_name = message.schemas, field.value.type_name
    if field.is_extension or field.file.syntax != message.new.file.syntax:
        return None
    was, now = (side.type(type_name) if type_name else None for side in (schemas.old, schemas.new))
    deprecated = field._replace(node=_deprecated(field.node))
    declaration = proto_text.declaration(deprecated, is_absolute=_is_shadowed(message, field))
    if scalar(field.node, "type") == "TYPE_GROUP":
        # The group may have become an ordinary message of the same name.
        if (body := _group_body(type_name, schemas.old)) is None or (now and not schemas.new.is_group(now)):
            return None
        declaration, imports = declaration.removesuffix(" … }") + body, _lost_imports(message.numbering)
    elif was and not was.imported and not now:
        return None
    else:
        imports = _needed_imports(message, field)
    oneof = message.renamed_oneofs.get(field.oneof or "", field.oneof)
    return Restore(field.name, field.number, declaration, oneof, imports=tuple(imports))


def successor_options(old: Field, new: Field, name: str) -> tuple[tuple[str, str], ...]:
    """Return new values for the options in which the successor, called `name`, repeats a name of the old field.

    With gogoproto, two fields with one `customname` do not compile, and Go's JSON omits both fields that share a tag.
    """
    version = name.rpartition("_")[2]
    options = [("json_name", default_json_name(name))] if new.json_name in old.json_keys else []
    for option, up_to_end_of_name, suffix in (
        ("gogoproto.customname", r"^\w+", version.upper()),
        ("gogoproto.jsontag", r"^\w[^,]*", f"_{version}"),
        ("gogoproto.moretags", rf'\b(?:{"|".join(GO_ENCODING_TAGS)}):"\w[^,"]*', f"_{version}"),
    ):
        was, now = (scalar(field.options, f"[{option}]") for field in (old, new))
        if set(re.findall(up_to_end_of_name, was)) & set(re.findall(up_to_end_of_name, now)):
            options.append((option, re.sub(up_to_end_of_name, rf"\g<0>{suffix}", now)))
    return tuple(options)


def _is_shadowed(message: MessagePair, field: Field) -> bool:
    """Return whether protoc would look for the short name of the field's type in a nearer type or package."""
    type_name, packages = field.value.type_name, scope_chain(message.new.file.package)
    short_name = proto_text.type_text(field.value, field.full_name)
    for scope in scope_chain(message.new.full_name) if type_name else ():
        if qualified(scope, short_name) == type_name:
            return False
        nearer = qualified(scope, short_name.partition(".")[0])
        if nearer in packages or message.schemas.new.type(nearer):
            return True
    return False


def _needed_imports(message: MessagePair, field: Field) -> list[str]:
    """Return the files to import for the field's type and options."""
    lost, file, type_name = _lost_imports(message.numbering), message.new.file, field.value.type_name
    for_options = lost if _has_custom_options(field.node) else []
    was = message.schemas.old.type(type_name) if type_name else None
    if was is None:
        return lost if type_name else for_options
    home = (message.schemas.new.type(type_name) or was).file.name
    if home in (file.name, *file.imports(*ALL_IMPORTS)):
        return for_options
    if home in lost or (home, file.name) != (was.file.name, field.file.name):
        return list(dict.fromkeys([*for_options, home]))
    return lost  # The old file saw the type through another file's public import.


def _lost_imports(numbering: Numbering) -> list[str]:
    """Return the files that the type's old file imported, and that its new file does not."""
    old, new = numbering.old.owner.file, numbering.new.owner.file
    return [name for name in old.imports(*ALL_IMPORTS) if name not in (new.name, *new.imports(*ALL_IMPORTS))]


def _group_body(full_name: str, old: Schema) -> str | None:
    """Write the lines of a group that follow its opening brace, or return None if it has nested types."""
    group = old.message(full_name)
    if group is None or set(group.nested) - {field.type_name for field in group.fields if field.entry}:
        return None
    return "".join(f"\n\t{line.removeprefix('  ')}" for line in proto_text.declaration_lines(group)[1:-1]) + "\n}"


def _deprecated(declared: Node) -> Node:
    return declared | {"options": [child(declared, "options") | {"deprecated": ["true"]}]}


def _has_custom_options(declared: Node) -> bool:
    options = child(declared, "options")
    return any(key.startswith("[") for key in (*options, *child(options, "features")))
