"""The rule for additions that make protoc rename, or break, existing generated Java."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from apigold.base.breaks import SOURCE
from apigold.base.full_names import simple_name
from apigold.base.text_tree import scalar
from apigold.compare.change import Change
from apigold.compare.declarations import NewType
from apigold.compare.enums import EnumPair
from apigold.compare.messages import MessagePair
from apigold.compare.pair import Pair
from apigold.compare.whole import SchemaPair
from apigold.ledger.elements import ABSENT, PRESENT, Trait
from apigold.ledger.entries import Step
from apigold.rules.rule import DECLARATION, Rule
from apigold.schema.index import Schema, services_of, types_of
from apigold.schema.model import Enum, Field, File, Message

JAVA_NAME_CLASH = Rule(
    id="java-name-clash",
    severity="error",
    summary="An addition clashes with a name that protoc generates for Java",
    explanation="`foo_count` or `foo_list` beside a repeated `foo`, or `foo_value` beside an open enum `foo`, "
    "renames the accessors "
    "of both. A type named like the file's outer class renames that class. A value named `UNRECOGNIZED` "
    "in an open enum does not compile. It is a warning in a file that sets no `java_*` option.",
    remedy="Choose another name.",
    before='option java_package = "com.shop";\nmessage Order { repeated string items = 1; }',
    after='option java_package = "com.shop";\nmessage Order { repeated string items = 1; int32 items_count = 2; }',
    explains=DECLARATION,
)


@JAVA_NAME_CLASH.checks(MessagePair)
def accessors_clash(pair: MessagePair) -> Iterator[Change]:
    if pair.is_imported:
        return
    kept = {field.new.number for field in pair.fields}
    before = {(first.name, second.name) for first, second in _clashing_fields(pair.old, pair.schemas.old)}
    for first, second in _clashing_fields(pair.new, pair.schemas.new):
        if (first.name, second.name) not in before and (first.number in kept or second.number in kept):
            existing, newcomer = (first, second) if first.number in kept else (second, first)
            getter = f"get{_camel(existing.name)}"
            said = f"clashes with {existing.name} in Java, so {getter}… becomes {getter}{existing.number}…"
            yield _clash(pair, newcomer.full_name, newcomer.file, said)


@JAVA_NAME_CLASH.checks(EnumPair)
def unrecognized_added(pair: EnumPair) -> Iterator[Change]:
    if not pair.is_imported and _declares_unrecognized(pair.new) and not _declares_unrecognized(pair.old):
        yield _unrecognized_clash(pair, pair.new)


@JAVA_NAME_CLASH.checks(NewType)
def unrecognized_in_new_enum(pair: NewType) -> Iterator[Change]:
    if isinstance(pair.new, Enum) and _declares_unrecognized(pair.new):
        yield _unrecognized_clash(pair, pair.new)


def _unrecognized_clash(pair: Pair, enum: Enum) -> Change:
    said = "is also what Java calls an open enum's unknown values, so the generated enum does not compile"
    return _clash(pair, f"{enum.full_name}.UNRECOGNIZED", enum.file, said)


@JAVA_NAME_CLASH.checks(SchemaPair)
def outer_class_renamed(pair: SchemaPair) -> Iterator[Change]:
    files = [(file.old, file.new) for file in pair.files]
    # A nested type that comes or goes changes no file golden, but may take the name of the file's Java class.
    suspects = {t.file.name for t in pair.came_or_went if simple_name(t.full_name) == _default_outer_class(t.file)}
    for name in sorted(suspects):
        if not pair.is_gathered(name) and (file := pair.schemas.new.file(name)):
            files.append((file, file))
    for old, new in files:
        same_base_name = posixpath.basename(old.name) == posixpath.basename(new.name)
        if not (same_base_name and _has_plain_outer_class(old) and _has_plain_outer_class(new)):
            continue
        name = _default_outer_class(new)
        was, now = _named_like_outer_class(old, pair.schemas.old), _named_like_outer_class(new, pair.schemas.new)
        if now and not was:
            said = f"is named like the file's Java class, so that goes from {name} to {name}OuterClass"
            yield _clash(pair, now, new, said)
        elif was and not now:
            said = f"was named like the file's Java class, so that goes from {name}OuterClass to {name}"
            yield _clash(pair, was, new, said)._replace(fix=f'set `option java_outer_classname = "{name}OuterClass";`')


def outer_class(file: File, schema: Schema) -> str:
    name = _default_outer_class(file)
    if not _has_plain_outer_class(file):
        return scalar(file.options, "java_outer_classname", f"{name}Proto")
    return f"{name}OuterClass" if _named_like_outer_class(file, schema) else name


def _clash(pair: Pair, symbol: str, file: File, said: str) -> Change:
    uses_java = any(key.startswith("java_") for key in file.options)
    return pair.change(
        said,
        SOURCE,
        f"give {simple_name(symbol)} another name",
        symbol=symbol,
        file=file.name,
        steps=(Step(symbol, Trait("Java name clash"), ABSENT, PRESENT),),
        severity="error" if uses_java else "warning",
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
