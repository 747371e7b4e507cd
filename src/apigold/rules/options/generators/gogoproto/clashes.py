"""Finds Go names that gogoproto's options make clash, which the model of plain Go cannot see."""

from collections.abc import Collection, Iterator

from apigold.base.breaks import SOURCE
from apigold.base.collecting import by_key
from apigold.base.option_paths import without_options
from apigold.base.text_tree import child, children, scalar
from apigold.compare.change import Change
from apigold.compare.declarations import AddedDeclaration
from apigold.compare.enums import EnumPair
from apigold.compare.pair import Schemas, answered_once
from apigold.compare.types import TypePair
from apigold.languages.go.fields import go_case
from apigold.languages.go.model import package_of
from apigold.ledger.elements import ABSENT, PRESENT
from apigold.rules.options.generators.gogoproto.code import GOGOPROTO_CODE_CHANGED
from apigold.rules.options.generators.gogoproto.options import field_effects, is_on, option_of
from apigold.schema.index import Schema, types_of
from apigold.schema.model import Enum, Service, Type


@GOGOPROTO_CODE_CHANGED.checks(TypePair)
def names_meet(pair: TypePair) -> Iterator[Change]:
    """Report members that come to share a Go name by a `customname`. The model of Go finds the other clashes."""
    key, option = ("value", "enumvalue_customname") if isinstance(pair.new, Enum) else ("field", "customname")
    members = children(pair.new.node, key)
    customized = {scalar(member, "name") for member in members if option_of(child(member, "options"), option)}
    if pair.is_imported or not customized:
        return
    before, after = (by_key(_go_names(each, pair.schemas.preferences.options)) for each in (pair.old, pair.new))
    for go_name, names in after.items():
        if go_name.startswith("Get") and after.get(go_name.removeprefix("Get")) == names:
            continue  # These are the getters of fields that are reported themselves.
        if customized.intersection(names) and len(names) > max(1, len(before.get(go_name, ()))):
            text, fix = f"gives {' and '.join(names)} the same Go name, {go_name}", f"give each its own {option}"
            steps = pair.trait(f"gogoproto clash {go_name}", ABSENT, PRESENT)
            yield pair.change(text, SOURCE, fix, steps=steps, languages=("go",))


def _go_names(declared: Type, overruled: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield the Go name of each field or enum value, with its name in the schema."""
    if isinstance(declared, Enum):
        for value in declared.values:
            options = without_options(child(value.node, "options"), overruled)
            yield option_of(options, "enumvalue_customname", value.name), value.name
    else:
        for field in declared.fields:
            name = field_effects(field, without_options(field.options, overruled))["customname"]
            yield name, field.name
            if is_on(declared, "goproto_getters", overruled):
                yield f"Get{name}", field.name


@GOGOPROTO_CODE_CHANGED.checks(EnumPair)
def constant_added(pair: EnumPair) -> Iterator[Change]:
    return _constants_that_meet(pair) if pair.old.node != pair.new.node else iter(())


@GOGOPROTO_CODE_CHANGED.checks(AddedDeclaration)
def type_added(pair: AddedDeclaration) -> Iterator[Change]:
    return _constants_that_meet(pair)


def _constants_that_meet(pair: EnumPair | AddedDeclaration) -> Iterator[Change]:
    """Report a constant without a prefix that comes to share its name with a type, or with another enum's constant."""
    declared, schemas = pair.new, pair.schemas
    if isinstance(declared, Service) or not any(
        name.endswith("gogo.proto") for name in declared.file.imports("import")
    ):
        return
    before, after = _package_names(declared.file.package, schemas)
    for inner in schemas.new.with_nested(declared):
        for key, _ in _top_level_names(inner, schemas.preferences.options):
            owners = after.get(key, {})
            if any(owners.values()) and len(owners) > max(1, len(before.get(key, ()))):
                text = f"gives {' and '.join(owners)} the same Go name, {key[1]}"
                steps = pair.trait(f"gogoproto clash {key[1]}", ABSENT, PRESENT)
                yield pair.change(text, SOURCE, "choose another name", steps=steps, languages=("go",))


@answered_once
def _package_names(package: str, schemas: Schemas) -> list[dict[tuple[str, str], dict[str, bool]]]:
    """Return, for the old and the new schema, the types that declare each top-level Go name of the package.

    Each type's full name maps to True if the Go name is one of its constants, and to False if it is the type's own.
    """

    def names_in(schema: Schema) -> Iterator[tuple[tuple[str, str], tuple[str, bool]]]:
        outermost = filter(None, (schema.type(name) for file in schema.files_in(package) for name in types_of(file)))
        for declared in (inner for outer in outermost for inner in schema.with_nested(outer)):
            for key, is_constant in _top_level_names(declared, schemas.preferences.options):
                yield key, (declared.full_name, is_constant)

    return [
        {key: dict(owners) for key, owners in by_key(names_in(each)).items()} for each in (schemas.old, schemas.new)
    ]


def _top_level_names(declared: Type, overruled: Collection[str]) -> Iterator[tuple[tuple[str, str], bool]]:
    """Yield the Go package and name of the type and of each constant without a prefix, with True for a constant."""
    file = declared.file
    name = go_case(declared.full_name.removeprefix(f"{file.package}."))
    yield (package_of(file), option_of(declared.options, "enum_customname", name)), False
    if isinstance(declared, Enum) and not is_on(declared, "goproto_enum_prefix", overruled):
        yield from (((package_of(file), constant), True) for constant, _ in _go_names(declared, overruled))
