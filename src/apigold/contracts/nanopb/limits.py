"""Turns nanopb's options into limits on a field. Its C structs have fixed sizes, and refuse what does not fit."""

from collections.abc import Iterator

from apigold.base.text_tree import Node
from apigold.contracts.nanopb.fields import allocation, as_generated, max_size, why_field_is_dropped
from apigold.contracts.nanopb.options import Options, flag, integer
from apigold.contracts.validation.constraints import Case, Constraint, Each, Length, Within
from apigold.contracts.validation.domains import domain_of
from apigold.contracts.validation.reading import FieldRules
from apigold.schema.model import Field, Message

_RESIZABLE_INTEGERS = ("int32", "int64", "sint32", "sint64", "uint32", "uint64")
_WIDTHS = (8, 16, 32, 64)


def limits_of(message: Message, field: Field, options: Options) -> FieldRules:
    """Return the limits on the field as nanopb generates it, which may have another type or label than the schema's."""
    generated = as_generated(message, field, options)
    domain, own = domain_of(generated, options.schema), options.of_field(message, field)
    limits = _limits_of_value(message, field, options)
    if generated.repeated and (storage := _storage(message, field, options)):
        limits = [Constraint(limit.rule, Each(limit, domain.parts[0].zero)) for limit in limits]
        limits += _limits_of_count(own, storage)
        for part, member in enumerate(generated.entry.fields if generated.entry else ()):
            assert generated.entry
            if as_generated(generated.entry, member, options) == member:
                for limit in _limits_of_value(generated.entry, member, options):
                    limits.append(Constraint(f"{member.name} {limit.rule}", Each(limit, domain.parts[part].zero, part)))
    return FieldRules(generated, domain, domain.zero, tuple(limits))


def _storage(message: Message, field: Field, options: Options) -> str | None:
    """Return the field's allocation, or None if the struct does not hold its values."""
    if why_field_is_dropped(message, field, options):
        return None
    # The generator chooses the storage after it has overridden the label, but before it overrides the type.
    relabelled = field._replace(repeated=as_generated(message, field, options).repeated)
    chosen = allocation(relabelled, options.of_field(message, field))
    return None if chosen == "FT_CALLBACK" else chosen


def _limits_of_value(message: Message, field: Field, options: Options) -> list[Constraint]:
    if not (storage := _storage(message, field, options)):
        return []
    own, kind = options.of_field(message, field), as_generated(message, field, options).kind
    size, bits = max_size(field, own), integer(own, "int_size")
    if kind == "bytes" and size is not None and (flag(own, "fixed_length") or storage == "FT_INLINE"):
        # nanopb also accepts an empty value here, and reads it as all zeros.
        return [Constraint(f"max_size {size} with fixed_length", Length(((size, size),)), Case.OTHER)]
    if kind in ("string", "bytes") and size is not None and storage != "FT_POINTER":
        is_string = kind == "string"
        return [Constraint(f"max_size {size}", Length(((0, size - 1 if is_string else size),), in_utf8=is_string))]
    if kind in _RESIZABLE_INTEGERS and bits in _WIDTHS:
        span = (0, 2**bits - 1) if kind.startswith("u") else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
        return [Constraint(f"int_size IS_{bits}", Within((span,)))]
    return list(_limits_of_enum(field, options)) if kind == "enum" else []


def _limits_of_enum(field: Field, options: Options) -> Iterator[Constraint]:
    """Yield the range limit from the enum's `enum_intsize` option, which stores it as an unsigned integer of that
    width.
    """
    enum = options.schema.enum(field.type_name)
    if enum is None or (bits := integer(options.of_enum(enum), "enum_intsize")) not in _WIDTHS:
        return
    if bits < 32 or min(enum.names_at) < 0:
        yield Constraint(f"enum_intsize IS_{bits}", Within(((0, 2**bits - 1),)))


def _limits_of_count(options: Node, storage: str) -> Iterator[Constraint]:
    if (count := integer(options, "max_count")) is None:
        return
    if flag(options, "fixed_count"):
        yield Constraint(f"max_count {count} with fixed_count", Length(((count, count),)))
    elif storage != "FT_POINTER":
        yield Constraint(f"max_count {count}", Length(((0, count),)))
