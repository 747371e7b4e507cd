"""Writing random messages under one schema and reading them under another, with nothing of apigold's in between."""

from google.protobuf import descriptor_pool, json_format, message_factory
from google.protobuf.descriptor import FieldDescriptor as Kind
from google.protobuf.message import DecodeError, Message

VALUES = {
    Kind.CPPTYPE_INT32: [0, 1, 2, -1, 2**31 - 1, -(2**31)],
    Kind.CPPTYPE_INT64: [0, 1, -1, 2**31, 2**53 + 1, 2**63 - 1, -(2**63)],
    Kind.CPPTYPE_UINT32: [0, 1, 2, 2**31, 2**32 - 1],
    Kind.CPPTYPE_UINT64: [0, 1, 2**32, 2**63, 2**64 - 1],
    Kind.CPPTYPE_FLOAT: [0.0, 1.5, -2.25],
    Kind.CPPTYPE_DOUBLE: [0.0, 0.1, 1e300],
    Kind.CPPTYPE_BOOL: [False, True],
}
# Not every value of these has a JSON form.
CONSTRAINED = [f"google/protobuf/{name}.proto" for name in ("any", "duration", "field_mask", "struct", "timestamp")]


class DamageError(AssertionError):
    pass


def classes_of(files):
    pool = descriptor_pool.DescriptorPool()
    for file in files:
        pool.AddSerializedFile(file.SerializeToString())
    return lambda name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


def is_repeated(field):
    return field.is_repeated if hasattr(field, "is_repeated") else field.label == Kind.LABEL_REPEATED


def is_required(field):
    return field.is_required if hasattr(field, "is_required") else field.label == Kind.LABEL_REQUIRED


def is_map(field):
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def element(field):
    return field.message_type.fields_by_name["value"] if is_map(field) else field


def counterpart(field, other):
    """By name if the name survives, otherwise by number."""
    if other is None or field.name in other.fields_by_name:
        return other and other.fields_by_name[field.name]
    heir = other.fields_by_number.get(field.number)
    return heir if heir and heir.name not in field.containing_type.fields_by_name else None


def fill(message, reader, chance, depth=0):
    """Fields and enum values that the reader lacks are left out, unless they are required."""
    if message.DESCRIPTOR.file.name in CONSTRAINED:
        if hasattr(message, "seconds"):
            message.seconds = chance.choice([0, 5])
        return
    for field in message.DESCRIPTOR.fields:
        theirs = counterpart(field, reader)
        if depth > 6 or not (is_required(field) or ((theirs or not reader) and chance.random() < 0.7 - 0.2 * depth)):
            continue
        inner, content = theirs and element(theirs), getattr(message, field.name)
        for _ in range(chance.randint(1, 2) if is_repeated(field) else 1):
            key = is_map(field) and random_value(field.message_type.fields_by_name["key"], None, chance)
            if element(field).message_type:
                target = content[key] if is_map(field) else content.add() if is_repeated(field) else content
                target.SetInParent()
                fill(target, inner and inner.message_type, chance, depth + 1)
            elif is_map(field):
                content[key] = random_value(element(field), inner, chance)
            elif is_repeated(field):
                content.append(random_value(field, inner, chance))
            else:
                setattr(message, field.name, random_value(field, inner, chance))


def random_value(field, theirs, chance):
    if enum := field.enum_type:
        other = theirs and theirs.enum_type
        shared = [
            v.number
            for v in enum.values
            if not other or v.name in other.values_by_name or v.number in other.values_by_number
        ]
        return chance.choice(shared + [77] * (not enum.is_closed) or [enum.values[0].number])
    if field.cpp_type == Kind.CPPTYPE_STRING:
        return chance.choice([b"", b"a", b"\xff"] if field.type == Kind.TYPE_BYTES else ["", "a", "é"])
    return chance.choice(VALUES[field.cpp_type])


def send(message, reader_class, encoding):
    """Raises DamageError unless the reader ends up with the same meaning."""
    received = reader_class()
    try:
        if encoding == "wire":
            received.ParseFromString(message.SerializeToString())
        else:
            json_format.Parse(json_format.MessageToJson(message), received, ignore_unknown_fields=True)
    except (DecodeError, json_format.ParseError, OverflowError) as error:
        raise DamageError(str(error)) from error
    if not received.IsInitialized():
        raise DamageError("a required field is missing")
    compare(message, received)


def compare(sent, got):
    for field in sent.DESCRIPTOR.fields:
        if not (theirs := counterpart(field, got.DESCRIPTOR)):
            continue
        mine, other = items(sent, field), items(got, theirs)
        if not is_repeated(field) and not is_repeated(theirs) and not field.message_type and not theirs.message_type:
            if mine and field.has_presence and theirs.has_presence and not other:
                raise DamageError(f"{field.name} is unset")
            mine, other = {"0": getattr(sent, field.name)}, {"0": getattr(got, theirs.name)}
        elif not is_repeated(field) and not is_repeated(theirs) and mine.keys() != other.keys():
            held = unwrapped(next(iter((mine | other).values())))
            if not held and not (field.has_presence and theirs.has_presence):
                continue
        if is_map(field) != is_map(theirs) and len(mine) == len(other):
            continue
        if mine.keys() != other.keys():
            raise DamageError(f"{field.name}: {mine} became {other}")
        for key in mine:
            compare_values(mine[key], other[key], element(field), element(theirs))


def items(message, field):
    content = getattr(message, field.name)
    if is_map(field):
        return {
            str(key if isinstance(key, str) else int(key)).replace("true", "1").replace("false", "0"): content[key]
            for key in content
        }
    is_set = is_repeated(field) or (message.HasField(field.name) if field.has_presence else bool(content))
    return {str(index): value for index, value in enumerate(content if is_repeated(field) else [content] * is_set)}


def unwrapped(value):
    return value.value if isinstance(value, Message) and value.DESCRIPTOR.name.endswith("Value") else value


def compare_values(mine, other, field, theirs):
    if isinstance(mine, Message) and isinstance(other, Message):
        return compare(mine, other)
    if field.enum_type and theirs.enum_type:
        names = [value.name for value in field.enum_type.values if value.number == mine]
        survivors = [value.number for value in theirs.enum_type.values if value.name in names]
        shared = survivors or not names or mine in theirs.enum_type.values_by_number
        same = other in (survivors or [mine]) or not shared
    elif isinstance(mine, Message) and isinstance(other, bytes):
        same = type(mine).FromString(other) == mine
    else:
        mine, other = (value.encode() if isinstance(value, str) else value for value in map(unwrapped, (mine, other)))
        same = mine == other
    if not same:
        raise DamageError(f"{field.name}: {mine!r} became {other!r}")
    return None
