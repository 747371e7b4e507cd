"""The rule for options and features that shape generated code, judged by their effect on each declaration."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from apigold.full_names import parent_of
from apigold.rules.change import SOURCE, Change, Rule, Step
from apigold.schema.model import Enum, Field, File, Message, Type
from apigold.store.names import FILES
from apigold.store.textproto import child, scalar

GENERATED_CODE_CHANGED = Rule(
    "generated-code-changed",
    "error",
    "An option, feature or edition gives a declaration other generated code",
    "Data is unaffected, but callers no longer compile: C++ string types, `jstype`, Go's API level, Java's nesting and "
    "outer class name. Edition 2024 changes several of these defaults. A change for a whole file is reported once.",
    "Set the option or feature to its old value.",
    before="message Order { int64 total = 1; }",
    after="message Order { int64 total = 1 [jstype = JS_STRING]; }",
)

_JAVA_NESTING, _JAVA_UTF8 = "Java nesting in the file's class", "Java UTF-8 check"


class Shift(NamedTuple):
    """One trait of one declaration. `of_file` says that it came from the file's syntax or options."""

    symbol: str
    file: str
    trait: str
    before: str
    after: str
    of_file: bool


def field_shifts(old: Field, new: Field) -> Iterator[Shift]:
    if old.kind == new.kind and (
        old.node != new.node or old.features != new.features or old.file.options != new.file.options
    ):
        was, now = _field_traits(old), _field_traits(new)
        if old.verifies_utf8 != new.verifies_utf8:
            was.pop(_JAVA_UTF8, None)
        yield from _shifts(old, new, was, now)


def type_shifts(old: Type, new: Type) -> Iterator[Shift]:
    was, now = _type_traits(old), _type_traits(new)
    # No golden has a file's default visibility, so across editions only what is written counts.
    both_2024 = old.file.syntax == new.file.syntax == "EDITION_2024"
    for declared, traits in ((old, was), (new, now)):
        default = "LOCAL" if both_2024 and parent_of(declared.full_name) != declared.file.package else "EXPORT"
        traits["visibility"] = scalar(declared.node, "visibility", default).removeprefix("VISIBILITY_").lower()
    return _shifts(old, new, was, now)


def generated_code_changes(shifts: Iterable[Shift]) -> Iterator[Change]:
    groups: dict[tuple[str, str], list[Shift]] = {}
    for shift in shifts:
        groups.setdefault((shift.file, shift.file if shift.of_file else shift.symbol), []).append(shift)
    for (file, symbol), group in groups.items():
        traits = sorted({(shift.trait, shift.before, shift.after) for shift in group})
        listed = "; ".join(f"{trait} was {before}, and is now {after}" for trait, before, after in traits)
        steps = tuple(Step(FILES + file if symbol == file else symbol, *trait) for trait in traits)
        fix = "keep the old behaviour: " + ", ".join(_setting(trait, before) for trait, before, _ in traits)
        yield Change(
            GENERATED_CODE_CHANGED, symbol, file, f"{symbol} generates other code: {listed}", SOURCE, steps, fix
        )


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


def _shifts(old: Field | Type, new: Field | Type, was: dict[str, str], now: dict[str, str]) -> Iterator[Shift]:
    for trait in sorted(was.keys() & now.keys()):
        if was[trait] != now[trait]:
            own_options_stay = old.node.get("options") == new.node.get("options")
            of_file = old.file.syntax != new.file.syntax or (old.file.options != new.file.options and own_options_stay)
            yield Shift(new.full_name, new.file.name, trait, was[trait], now[trait], of_file)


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
