"""The rule for options and features that shape generated code, judged by their effect on each declaration."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from apigold.base.breaks import SOURCE
from apigold.base.full_names import parent_of
from apigold.base.text_tree import child, scalar
from apigold.compare.change import Change
from apigold.compare.declarations import FilePair
from apigold.compare.gathering import INHERITED_OPTIONS
from apigold.compare.messages import FieldPair, MessagePair
from apigold.compare.pair import Pair, trait_step
from apigold.compare.types import TypePair
from apigold.compare.whole import SchemaPair
from apigold.ledger.elements import file_owner
from apigold.rules.languages.java import outer_class
from apigold.rules.rule import DECLARATION, Rule
from apigold.schema.model import Enum, Field, File, Message, Type

_JAVA_NESTING, _JAVA_UTF8 = "Java nesting in the file's class", "Java UTF-8 check"

GENERATED_CODE_CHANGED = Rule(
    id="generated-code-changed",
    severity="error",
    summary="An option, feature or edition gives a declaration other generated code",
    explanation="Data is unaffected, but callers no longer compile: C++ string types, `jstype`, Go's API level, "
    "Java's nesting and outer class name. Edition 2024 changes several of these defaults. A change for a whole file "
    "is reported once.",
    remedy="Set the option or feature to its old value.",
    before="message Order { int64 total = 1; }",
    after="message Order { int64 total = 1 [jstype = JS_STRING]; }",
    explains=DECLARATION,
)


class _Shift(NamedTuple):
    """One trait of generated code that differs. `is_inherited` says that the file's syntax or options caused it."""

    trait: str
    before: str
    after: str
    is_inherited: bool


@GENERATED_CODE_CHANGED.checks(FieldPair)
def field_reshaped(pair: FieldPair) -> Iterator[Change]:
    if shifts := [shift for shift in _field_shifts(pair) if not shift.is_inherited]:
        yield _change(pair, pair.symbol, pair.file, shifts)


@GENERATED_CODE_CHANGED.checks(TypePair)
def type_reshaped(pair: TypePair) -> Iterator[Change]:
    if shifts := [shift for shift in _type_shifts(pair) if not shift.is_inherited]:
        yield _change(pair, pair.symbol, pair.file, shifts)


@GENERATED_CODE_CHANGED.checks(SchemaPair)
def files_reshaped(schema: SchemaPair) -> Iterator[Change]:
    by_file: dict[str, list[_Shift]] = {file.file: list(_outer_class_shifts(file)) for file in schema.files}
    for pair in schema.types:
        if not isinstance(pair, TypePair):
            continue
        inherited = _inherited_shifts(pair)
        has_moved = schema.moves.get(pair.old.file.name, pair.old.file.name) != pair.file
        for file, shifts in inherited.items():
            if has_moved and not pair.is_imported:  # The file that it moved to has not changed, so the type is named.
                yield _change(schema, pair.symbol, file, shifts)._replace(explains=())
            else:
                by_file.setdefault(file, []).extend(shifts)
    for file, shifts in by_file.items():
        if shifts:
            yield _change(schema, file, file, shifts)._replace(explains=INHERITED_OPTIONS)


def _change(pair: Pair, symbol: str, file: str, shifts: Iterable[_Shift]) -> Change:
    traits = sorted({(shift.trait, shift.before, shift.after) for shift in shifts})
    listed = "; ".join(f"{trait} was {before}, and is now {after}" for trait, before, after in traits)
    steps = tuple(trait_step(file_owner(file) if symbol == file else symbol, *trait) for trait in traits)
    fix = "keep the old behaviour: " + ", ".join(_setting(trait, before) for trait, before, _ in traits)
    return pair.change(f"generates other code: {listed}", SOURCE, fix, symbol=symbol, file=file, steps=steps)


def _inherited_shifts(pair: TypePair) -> dict[str, list[_Shift]]:
    """By file, since an extension need not be in the file of the message that it extends."""
    found = [(pair.file, shift) for shift in _type_shifts(pair)]
    if isinstance(pair, MessagePair):
        found += [(field.file, shift) for field in pair.fields for shift in _field_shifts(field)]
    by_file: dict[str, list[_Shift]] = {}
    for file, shift in found:
        if shift.is_inherited:
            by_file.setdefault(file, []).append(shift)
    return by_file


def _outer_class_shifts(pair: FilePair) -> Iterator[_Shift]:
    old, new, feature = pair.old, pair.new, "java.use_old_outer_classname_default"
    if old.features[feature] != new.features[feature] and "java_outer_classname" not in old.options | new.options:
        was, now = outer_class(old, pair.schemas.old), outer_class(new, pair.schemas.new)
        yield _Shift("java_outer_classname", was, now, is_inherited=True)


def _field_shifts(pair: FieldPair) -> Iterable[_Shift]:
    old, new = pair.old, pair.new
    is_same = old.node == new.node and old.features == new.features and old.file.options == new.file.options
    if is_same or old.kind != new.kind or pair.is_imported:
        return ()
    was, now = _field_traits(old), _field_traits(new)
    if old.verifies_utf8 != new.verifies_utf8:  # That is a change to data, and has a rule of its own.
        was.pop(_JAVA_UTF8, None)
    return _shifts(old, new, was, now)


def _type_shifts(pair: TypePair) -> Iterable[_Shift]:
    if pair.is_imported:
        return ()
    old, new = pair.old, pair.new
    was, now = _type_traits(old), _type_traits(new)
    # No golden has a file's default visibility, so across editions only what is written counts.
    both_2024 = old.file.syntax == new.file.syntax == "EDITION_2024"
    for declared, traits in ((old, was), (new, now)):
        default = "LOCAL" if both_2024 and parent_of(declared.full_name) != declared.file.package else "EXPORT"
        traits["visibility"] = scalar(declared.node, "visibility", default).removeprefix("VISIBILITY_").lower()
    return _shifts(old, new, was, now)


def _setting(trait: str, value: str) -> str:
    """How to ask for a trait."""
    if trait == _JAVA_NESTING:
        in_2024 = f"from edition 2024, `features.(pb.java).nest_in_file_class = {value}` on each type"
        return f"`java_multiple_files = {str(value == 'NO').lower()}` ({in_2024})"
    if trait == _JAVA_UTF8:
        return f"`java_string_check_utf8 = {str(value == 'on').lower()}`"
    if trait == "visibility":
        return f"`{value}` before the declaration"
    return f'`{trait} = "{value}"`' if trait == "java_outer_classname" else f"`{trait} = {value}`"


def _shifts(old: Field | Type, new: Field | Type, was: dict[str, str], now: dict[str, str]) -> Iterator[_Shift]:
    for trait in sorted(was.keys() & now.keys()):
        if was[trait] != now[trait]:
            only_file_options_differ = old.file.options != new.file.options and old.node.get("options") == new.node.get(
                "options"
            )
            yield _Shift(trait, was[trait], now[trait], old.file.syntax != new.file.syntax or only_file_options_differ)


def _field_traits(field: Field) -> dict[str, str]:
    options, traits = child(field.node, "options"), {}
    if field.kind in ("string", "bytes"):
        traits["features.(pb.cpp).string_type"] = scalar(options, "ctype", field.features["cpp.string_type"])
    if field.kind == "string":
        by_option = scalar(field.file.options, "java_string_check_utf8") == "true"
        checks = field.verifies_utf8 or by_option or field.features["java.utf8_validation"] == "VERIFY"
        traits[_JAVA_UTF8] = "on" if checks else "off"
    if field.kind.endswith("64"):
        traits["jstype"] = scalar(options, "jstype", "JS_NORMAL")
    return traits


def _type_traits(declared: Type) -> dict[str, str]:
    features = ["go.api_level"]
    if isinstance(declared, Enum):
        features = ["cpp.enum_name_uses_string_view", "go.strip_enum_prefix", "java.large_enum"]
    traits = {"features.(pb.{}).{}".format(*name.split(".")): declared.features[name] for name in features}
    if isinstance(declared, Message):
        option = "no_standard_descriptor_accessor"
        traits[option] = scalar(child(declared.node, "options"), option, "false")
    if parent_of(declared.full_name) == declared.file.package:
        traits[_JAVA_NESTING] = _java_nesting(declared.file, declared.features["java.nest_in_file_class"])
    return traits


def _java_nesting(file: File, feature: str) -> str:
    if feature == "LEGACY":
        return "NO" if scalar(file.options, "java_multiple_files") == "true" else "YES"
    return feature
