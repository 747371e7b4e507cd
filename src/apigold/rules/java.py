"""The rule for additions that make protoc rename, or break, existing generated Java."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from apigold.full_names import simple_name
from apigold.ledger import GONE, USED
from apigold.rules.change import SOURCE, Change, Rule, Step
from apigold.rules.field_matching import FieldMatch
from apigold.schema.index import Schema, services_of, types_of
from apigold.schema.model import Enum, Field, File, Message, Type
from apigold.store.textproto import scalar

JAVA_NAME_CLASH = Rule(
    "java-name-clash",
    "error",
    "An addition clashes with a name that protoc generates for Java",
    "`foo_count` or `foo_list` beside a repeated `foo`, or `foo_value` beside an open enum `foo`, "
    "renames the accessors "
    "of both. A type named like the file's outer class renames that class. A value named `UNRECOGNIZED` "
    "in an open enum does not compile. It is a warning in a file that sets no `java_*` option.",
    "Choose another name.",
    before='option java_package = "com.shop";\nmessage Order { repeated string items = 1; }',
    after='option java_package = "com.shop";\nmessage Order { repeated string items = 1; int32 items_count = 2; }',
)


def accessor_clashes(match: FieldMatch, old: Schema, new: Schema) -> Iterator[Change]:
    kept = {field.number for _, field in match.pairs}
    before = {(first.name, second.name) for first, second in _clashing_fields(match.old, old)}
    for first, second in _clashing_fields(match.new, new):
        if (first.name, second.name) not in before and (first.number in kept or second.number in kept):
            existing, newcomer = (first, second) if first.number in kept else (second, first)
            getter = f"get{_camel(existing.name)}"
            said = f"clashes with {existing.name} in Java, so {getter}… becomes {getter}{existing.number}…"
            yield _clash(newcomer.full_name, newcomer.file, said)


def unrecognized_clash(old: Enum | None, new: Enum) -> Iterator[Change]:
    if _declares_unrecognized(new) and not (old and _declares_unrecognized(old)):
        said = "is also what Java calls an open enum's unknown values, so the generated enum does not compile"
        yield _clash(f"{new.full_name}.UNRECOGNIZED", new.file, said)


def outer_class_clash(old_file: File, new_file: File, old: Schema, new: Schema) -> Iterator[Change]:
    if _has_plain_outer_class(old_file) and _has_plain_outer_class(new_file):
        was, now = _named_like_outer_class(old_file, old), _named_like_outer_class(new_file, new)
        if bool(was) != bool(now) and _default_outer_class(old_file) == (name := _default_outer_class(new_file)):
            before, after = (name, f"{name}OuterClass") if now else (f"{name}OuterClass", name)
            said = f"{'is' if now else 'was'} named like the file's Java class, so that goes from {before} to {after}"
            clash = _clash(now or was or "", new_file, said)
            yield clash if now else clash._replace(fix=f'set `option java_outer_classname = "{before}";`')


def is_named_like_its_file(declared: Type) -> bool:
    return simple_name(declared.full_name) == _default_outer_class(declared.file)


def outer_class(file: File, schema: Schema) -> str:
    if _has_plain_outer_class(file):
        return _default_outer_class(file) + "OuterClass" * bool(_named_like_outer_class(file, schema))
    return scalar(file.options, "java_outer_classname", _default_outer_class(file) + "Proto")


def _clash(symbol: str, file: File, said: str) -> Change:
    uses_java = any(key.startswith("java_") for key in file.options)
    steps, fix = (Step(symbol, "Java name clash", GONE, USED),), f"give {simple_name(symbol)} another name"
    return Change(
        JAVA_NAME_CLASH,
        symbol,
        file.name,
        f"{symbol} {said}",
        SOURCE,
        steps,
        fix,
        severity=None if uses_java else "warning",
    )


def _camel(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.findall(r"[A-Za-z]+|[0-9]+", name))


def _clashing_fields(message: Message, schema: Schema) -> Iterable[tuple[Field, Field]]:
    suspects = [field for field in message.fields if field.name.lower().endswith(("count", "list", "value"))]
    by_accessor = {_camel(field.name): field for field in message.fields} if suspects else {}
    for second in suspects:
        found = re.fullmatch(r"(.+)(Count|List|Value)", _camel(second.name))
        if found and (first := by_accessor.get(found[1])):
            if found[2] != "Value":
                clashes = first.repeated and not second.repeated
            else:
                enum = schema.enum(first.type_name) if first.kind == "enum" else None
                clashes = bool(enum and not enum.closed)
            if clashes:
                yield first, second


def _declares_unrecognized(enum: Enum) -> bool:
    return not enum.closed and "UNRECOGNIZED" in enum.by_name


def _has_plain_outer_class(file: File) -> bool:
    return (
        "java_outer_classname" not in file.options and file.features["java.use_old_outer_classname_default"] == "true"
    )


def _default_outer_class(file: File) -> str:
    return _camel(posixpath.basename(file.name).removesuffix(".proto"))


def _named_like_outer_class(file: File, schema: Schema) -> str | None:
    declared = [service.full_name for service in services_of(file)]
    for outer in filter(None, map(schema.type, types_of(file))):
        declared += [inner.full_name for inner in schema.with_nested(outer)]
    return next((name for name in declared if simple_name(name) == _default_outer_class(file)), None)
