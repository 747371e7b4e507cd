"""Random schemas, and random edits to them. Most edits compile; the test discards the others."""

import copy
from dataclasses import dataclass, field

INTEGERS = [kind + bits for kind in ("int", "uint", "sint", "fixed", "sfixed") for bits in ("32", "64")]
SCALARS = [*INTEGERS, "bool", "string", "string", "bytes", "float", "double"]
WELL_KNOWN = [f"google.protobuf.{name}" for name in ("Int32Value", "Int64Value", "StringValue", "Duration", "Empty")]
MESSAGES, ENUMS = ["Root", "Left", "Right"], ["Hue", "Size"]
NAMES = ["a", "b", "c_d", "e", "f_g", "h"]
SYNTAXES = ["proto2", "proto3", "2023"]


@dataclass
class Field:
    name: str
    number: int
    type: str
    label: str = "optional"  # Or implicit, required, repeated, map, or a oneof's name.
    key: str = "string"
    json_name: str | None = None
    default: int | None = None
    expanded: bool = False
    delimited: bool = False


@dataclass
class Schema:
    syntax: str
    messages: dict = field(default_factory=dict)
    enums: dict = field(default_factory=dict)
    closed: bool = False


def random_type(chance):
    return chance.choice(chance.choice([SCALARS, SCALARS, SCALARS, MESSAGES[1:], ENUMS, ENUMS, WELL_KNOWN]))


def random_label(chance):
    return chance.choice(["optional", "optional", "implicit", "implicit", "repeated", "map", "x", "x", "y", "required"])


def random_schema(chance):
    schema = Schema(chance.choice(SYNTAXES), closed=chance.random() < 0.3)
    for name in ENUMS:
        numbers = [0, *chance.sample([1, 2, 3, -1], chance.randint(0, 3))]
        schema.enums[name] = [[letter, number] for letter, number in zip("ZABC", numbers, strict=False)]
    for name in MESSAGES:
        count = chance.randint(1, 3)
        schema.messages[name] = [
            Field(field_name, number, random_type(chance), random_label(chance))
            for field_name, number in zip(
                chance.sample(NAMES[:4], count), chance.sample(range(1, 5), count), strict=True
            )
        ]
    if chance.random() < 0.5:  # So that replacing one type by the other is often nearly safe.
        schema.messages["Right"], schema.enums["Size"] = copy.deepcopy((schema.messages["Left"], schema.enums["Hue"]))
    return schema


def edited(schema, chance):
    schema = copy.deepcopy(schema)
    for _ in range(chance.choice([1, 1, 1, 2, 3])):
        fields, values = chance.choice(list(schema.messages.values())), chance.choice(list(schema.enums.values()))
        chance.choice([edit_field] * 6 + [edit_message, edit_enum, edit_enum, edit_file])(
            schema, fields, values, chance
        )
    return schema


def edit_field(schema, fields, values, chance):
    target = chance.choice(fields)
    siblings = next((group for group in (INTEGERS, MESSAGES[1:], ENUMS, WELL_KNOWN) if target.type in group), SCALARS)
    attribute, value = chance.choice(
        [
            ("type", random_type(chance)),
            ("type", chance.choice(siblings)),
            ("type", chance.choice(siblings)),
            ("label", random_label(chance)),
            ("label", random_label(chance)),
            ("name", chance.choice(NAMES)),
            ("number", chance.randint(1, 6)),
            ("key", chance.choice([*INTEGERS, "bool"])),
            ("json_name", chance.choice([*NAMES, "cD", "other"])),
            ("default", chance.randint(0, 1)),
            ("expanded", not target.expanded),
            ("delimited", not target.delimited),
        ]
    )
    setattr(target, attribute, value)


def edit_message(schema, fields, values, chance):
    if len(fields) > 1 and chance.random() < 0.5:
        first, second = chance.sample(fields, 2)
        if chance.random() < 0.5:
            fields.remove(first)
        else:
            first.number, second.number = second.number, first.number
    else:
        fields.append(Field(chance.choice(NAMES), chance.randint(1, 6), random_type(chance), random_label(chance)))


def edit_enum(schema, fields, values, chance):
    target, action = chance.choice(values), chance.randrange(5)
    if action == 0:
        values.insert(chance.randint(1, len(values)), [chance.choice("DE"), chance.randint(0, 5)])
    elif action == 1 and len(values) > 1:
        values.remove(target)
    elif action == 2:
        target[0] = chance.choice("DE")
    elif action == 3:
        target[1] = chance.randint(0, 5)
    else:
        chance.shuffle(values)


def edit_file(schema, fields, values, chance):
    schema.syntax, schema.closed = chance.choice(SYNTAXES), chance.random() < 0.3


def text_of(schema):
    lines = ['edition = "2023";' if schema.syntax == "2023" else f'syntax = "{schema.syntax}";', "package shop;"]
    lines += [f'import "google/protobuf/{name}.proto";' for name in ("duration", "empty", "wrappers")]
    lines += ["option features.enum_type = CLOSED;"] * (schema.syntax == "2023" and schema.closed)
    for name, values in schema.enums.items():
        # Each in a scope of its own, so that two enums can have the same value names.
        aliases = "option allow_alias = true; " * (len({number for _, number in values}) < len(values))
        lines.append(
            f"message {name}Scope {{ enum {name} {{ {aliases}{' '.join(f'{n} = {v};' for n, v in values)} }} }}"
        )
    for name, fields in schema.messages.items():
        lines.append(f"message {name} {{")
        lines += [f"  {declaration(schema, one)}" for one in fields if one.label not in "xy"]
        for oneof in "xy":
            if members := [declaration(schema, one) for one in fields if one.label == oneof]:
                lines.append(f"  oneof {oneof} {{ {' '.join(members)} }}")
        lines.append("}")
    return "\n".join(lines) + "\n"


def declaration(schema, one):
    syntax, label = schema.syntax, one.label
    type_name = f"{one.type}Scope.{one.type}" if one.type in ENUMS else one.type
    is_message = one.type in MESSAGES + WELL_KNOWN
    cannot_be_implicit = syntax == "proto2" or is_message or (one.type in ENUMS and syntax == "2023" and schema.closed)
    if (label == "implicit" and cannot_be_implicit) or (label == "required" and syntax == "proto3"):
        label = "optional"
    options = [f'json_name = "{one.json_name}"'] * bool(one.json_name)
    if one.default is not None and syntax != "proto3" and label not in ("implicit", "repeated", "map"):
        options += [f"default = {one.default}"] * (one.type in INTEGERS)
        options += [f"default = {schema.enums[one.type][-one.default][0]}"] if one.type in ENUMS else []
    if one.expanded and label == "repeated" and one.type in INTEGERS + ENUMS:
        options.append("features.repeated_field_encoding = EXPANDED" if syntax == "2023" else "packed = false")
    if syntax == "2023":
        options += ["features.message_encoding = DELIMITED"] * (one.delimited and is_message and label != "map")
        options += ["features.field_presence = IMPLICIT"] * (label == "implicit")
        options += ["features.field_presence = LEGACY_REQUIRED"] * (label == "required")
    written = label if label == "repeated" or (syntax != "2023" and label in ("optional", "required")) else ""
    typed = f"map<{one.key}, {type_name}>" if label == "map" else f"{written} {type_name}".strip()
    return f"{typed} {one.name} = {one.number}{f' [{chr(44).join(options)}]' * bool(options)};"
