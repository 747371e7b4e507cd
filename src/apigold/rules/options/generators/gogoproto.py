"""Rules for gogoproto's options. Each is compared by its effect under gogo, gogofaster and gogoslick."""

import re
from collections.abc import Collection, Iterator
from functools import partial

from apigold.base.breaks import JSON, SOURCE
from apigold.base.collecting import by_key
from apigold.base.full_names import simple_name
from apigold.base.option_paths import without_options
from apigold.base.text_tree import Node, child, children, quote, scalar
from apigold.compare.change import Change
from apigold.compare.declarations import AddedDeclaration, FilePair
from apigold.compare.enums import EnumPair
from apigold.compare.messages import FieldPair, MessagePair
from apigold.compare.pair import OptionsPair, Pair, Schemas, answered_once
from apigold.compare.types import TypePair
from apigold.languages.go.fields import go_case
from apigold.languages.go.model import package_of
from apigold.ledger.elements import ABSENT, PRESENT
from apigold.rules.rule import Rule
from apigold.schema.index import Schema, types_of
from apigold.schema.model import Enum, Field, Message, Service, Type

_PREFIX = "[gogoproto."
_EXAMPLE = """// file: order.proto
import "gogoproto/gogo.proto";
message Order { string order_id = 1 [(gogoproto.%s) = "%s"]; }
// file: gogoproto/gogo.proto
syntax = "proto2"; package gogoproto; // A stand-in for gogoproto's file.
import "google/protobuf/descriptor.proto";
extend google.protobuf.FieldOptions { optional string customname = 65004; optional string jsontag = 65005; }"""


_ON_BY_DEFAULT = ("goproto_", "typedecl", "enumdecl")
# gogofaster and gogoslick reverse these defaults. Any generator may be in use, so an edit is judged for each.
_REVERSED_BY_GOGOFASTER = ("marshaler", "unmarshaler", "sizer", "goproto_unrecognized")
_REVERSED_BY_GOGOSLICK = (
    *_REVERSED_BY_GOGOFASTER,
    *("equal", "gostring", "stringer", "goproto_stringer"),
    *("enum_stringer", "goproto_enum_stringer", "goproto_enum_prefix"),
)
# These struct tags name a field's key in stored data.
GO_ENCODING_TAGS = ("json", "yaml", "toml", "xml", "bson", "db", "mapstructure", "msgpack", "cbor")
# Each piece of Go code is generated if any of its options is true on the type, or in its `_all` form on the file.
_OF_MESSAGES = {
    "getters": ("goproto_getters",),
    "String()": ("goproto_stringer", "stringer"),
    "GoString()": ("gostring",),
    "Equal()": ("equal",),
    "VerboseEqual()": ("verbose_equal",),
    "Compare()": ("compare",),
    "Marshal()": ("marshaler", "unsafe_marshaler"),
    "stable order of map entries": ("stable_marshaler",),
    "Unmarshal()": ("unmarshaler", "unsafe_unmarshaler"),
    "Size()": ("sizer",),
    "ProtoSize()": ("protosizer",),
    "Description()": ("description",),
    "GetValue() and SetValue()": ("onlyone",),
    "Face interface": ("face",),
    "NewPopulated function": ("populate",),
    "XXX_unrecognized": ("goproto_unrecognized",),
    "XXX_MessageName()": ("messagename",),
    "type declaration": ("typedecl",),
}
_OF_ENUMS = {
    "String()": ("goproto_enum_stringer", "enum_stringer"),
    "type declaration": ("enumdecl",),
}
# These options give a field another Go type. Each is listed with its default.
_OF_FIELD_TYPES = {
    **dict.fromkeys(("customtype", "casttype", "castkey", "castvalue", "castrepeated"), ""),
    **dict.fromkeys(("embed", "stdtime", "stdduration", "wktpointer"), "false"),
    "nullable": "true",
}

GOGOPROTO_CODE_CHANGED = Rule(
    id="gogoproto-code-changed",
    severity="error",
    summary="A gogoproto option changes a Go name or type, or takes away a generated method",
    explanation="Go code that uses it no longer compiles. A file's `_all` options count for each of its types. An "
    "option that is not set has the default of gogo, gogofaster or gogoslick, whichever breaks. Two fields, getters, "
    "constants or types that come to share a name count too.",
    remedy="Keep the option as it was.",
    before=_EXAMPLE % ("customname", "OrderId"),
    after=_EXAMPLE % ("customname", "OrderID"),
)


@GOGOPROTO_CODE_CHANGED.checks(OptionsPair)
def member_changed(pair: OptionsPair) -> Iterator[Change]:
    if not _has_options(pair.old, pair.new):
        return
    old, new = pair.judged
    if isinstance(pair.of, FieldPair):
        field = pair.of.new
        was, now = _field_effects(field, old), _field_effects(field, new)
        is_plain = field.file.syntax == "proto2" and not (field.repeated or field.kind in ("message", "bytes"))
        if is_plain and field.default is None and was["nullable"] == now["nullable"]:
            # gogofaster makes such a field a pointer only if the option is written out.
            was["nullable"], now["nullable"] = _option(old, "nullable"), _option(new, "nullable")
    elif isinstance(pair.of, EnumPair):
        option = "enum_customname" if pair.symbol == pair.of.symbol else "enumvalue_customname"
        was, now = ({option: _option(options, option, simple_name(pair.symbol))} for options in (old, new))
    else:
        return
    for option in was:
        if was[option] != now[option]:
            before, after = was[option] or "not set", now[option] or "not set"
            text = f"changes in Go: (gogoproto.{option}) was {before}, and is now {after}"
            yield _go_break(pair, text, (option,), before, after)


@GOGOPROTO_CODE_CHANGED.checks(TypePair)
def names_meet(pair: TypePair) -> Iterator[Change]:
    """Report members that come to share a Go name by a `customname`. The model of Go finds the other clashes."""
    key, option = ("value", "enumvalue_customname") if isinstance(pair.new, Enum) else ("field", "customname")
    members = children(pair.new.node, key)
    customized = {scalar(member, "name") for member in members if _option(child(member, "options"), option)}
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
            yield _option(options, "enumvalue_customname", value.name), value.name
    else:
        for field in declared.fields:
            name = _field_effects(field, without_options(field.options, overruled))["customname"]
            yield name, field.name
            if _is_on(declared, "goproto_getters", overruled):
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
    """Index each version's types by the Go names that they declare, and say for each whether it is a bare constant."""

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
    yield (package_of(file), _option(declared.options, "enum_customname", name)), False
    if isinstance(declared, Enum) and not _is_on(declared, "goproto_enum_prefix", overruled):
        yield from (((package_of(file), constant), True) for constant, _ in _go_names(declared, overruled))


@GOGOPROTO_CODE_CHANGED.checks(TypePair)
def type_changed(pair: TypePair) -> Iterator[Change]:
    """Report what a type loses by its own options or by a move.

    What its file's options take away is reported on the file, unless that is only imported.
    """
    old, new = pair.old, pair.new
    has_own_cause = old.node.get("options") != new.node.get("options") or old.file.name != new.file.name
    if (has_own_cause or pair.is_imported) and not pair.is_shape_only:
        for text, options in _losses(pair, old, new):
            yield _go_break(pair, f"{text} in Go, by (gogoproto.{options[0]})", options, "as it was", text)


@GOGOPROTO_CODE_CHANGED.checks(FilePair)
def file_changed(pair: FilePair) -> Iterator[Change]:
    """Report, once for the file, the generated code that its `_all` options take from its types."""
    if pair.old.options == pair.new.options or not _has_options(pair.old.options, pair.new.options):
        return
    affected: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for old, new in pair.types_in_both():
        if old.node.get("options") == new.node.get("options") and old.file.name == pair.old.name:
            for loss in _losses(pair, old, new):
                affected.setdefault(loss, []).append(new.full_name)
    for (text, options), names in affected.items():
        who = names[0] if len(names) == 1 else f"each of {len(names)} types"
        yield _go_break(pair, f": {who} {text} in Go, by (gogoproto.{options[0]}_all)", options, "as it was", text)


GOGOPROTO_TAG_CHANGED = Rule(
    id="gogoproto-tag-changed",
    severity="error",
    summary="`(gogoproto.jsontag)` or `(gogoproto.moretags)` gives a field another key",
    explanation="Go's `encoding/json`, and whatever reads another tag such as `yaml`, no longer finds the old key. "
    "If two fields come to share a key, `encoding/json` drops both. `omitempty` does not count.",
    remedy="Keep the tag as it was.",
    before=_EXAMPLE % ("jsontag", "order_id"),
    after=_EXAMPLE % ("jsontag", "id"),
    about_calls=True,
    explains=("[gogoproto.jsontag]", "[gogoproto.moretags]"),
)


@GOGOPROTO_TAG_CHANGED.checks(OptionsPair)
def tag_changed(pair: OptionsPair) -> Iterator[Change]:
    if isinstance(pair.of, FieldPair) and _has_options(pair.old, pair.new):
        old, new = pair.judged
        before, after = _tags(pair.of.old, old), _tags(pair.of.new, new)
        if "yaml" in after and any("yaml" in _tags(each, each.options) for each in pair.of.message.old.fields):
            # The message is stored as YAML, in which a field without a tag has its Go name in lower case.
            before.setdefault("yaml", _field_effects(pair.of.old, old)["customname"].lower())
        for tag, was in before.items():
            if after.get(tag) != was:
                now = quote(after[tag]) if tag in after else "none"
                text, fix = f"had the {tag} tag {quote(was)}, and now has {now}", f"restore the {tag} tag {quote(was)}"
                yield pair.change(text, JSON, fix, steps=pair.trait(f"tag {tag}", quote(was), now))


@GOGOPROTO_TAG_CHANGED.checks(MessagePair)
def keys_meet(pair: MessagePair) -> Iterator[Change]:
    if pair.is_shape_only or not _has_options(*(field.options for field in pair.new.fields)):
        return
    before, after = (by_key(_keys(each, pair.schemas.preferences.options)) for each in (pair.old, pair.new))
    for (tag, key), names in after.items():
        if key and len(names) > max(1, len(before.get((tag, key), ()))):
            text, fix = f"gives {' and '.join(names)} the same {tag} key, {quote(key)}", "give each its own key"
            yield pair.change(text, JSON, fix, steps=pair.trait(f"tag clash {tag} {key}", ABSENT, PRESENT))


def _keys(message: Message, overruled: Collection[str]) -> Iterator[tuple[tuple[str, str], str]]:
    """Yield each tag and key in the message's struct, with the field's name. A oneof's fields lie outside it."""
    for field in message.fields:
        for tag, text in () if field.oneof else _tags(field, without_options(field.options, overruled)).items():
            yield (tag, text.partition(",")[0]), field.name


def _has_options(*versions: Node) -> bool:
    return any(key.startswith(_PREFIX) for options in versions for key in options)


def _option(options: Node, name: str, default: str = "") -> str:
    return scalar(options, f"{_PREFIX}{name}]") or default


def _go_break(pair: Pair, text: str, options: tuple[str, ...], before: str, after: str) -> Change:
    """Return a break of Go code that these options cause. On a file, they are written with `_all`."""
    written = [f"{option}_all" if isinstance(pair, FilePair) else option for option in options]
    fix, steps = f"keep (gogoproto.{written[0]}) as it was", pair.trait(f"gogoproto {options[0]}", before, after)
    explains = tuple(f"{_PREFIX}{option}]" for option in written)
    return pair.change(text, SOURCE, fix, steps=steps, explains=explains, languages=("go",))


def _field_effects(field: Field, options: Node) -> dict[str, str]:
    """Return the effective value of each option that decides the field's Go name and type."""
    effects = {name: _option(options, name, default) for name, default in _OF_FIELD_TYPES.items()}
    is_plain_pointer = field.file.syntax == "proto2" and not field.repeated and field.kind != "bytes"
    if not (field.value.kind == "message" or is_plain_pointer or effects["customtype"]):
        effects["nullable"] = "true"  # There is no pointer to take away.
    go_name = re.sub(r"(?:^|_|(?<=[0-9]))([a-z])", lambda found: found[1].upper(), re.sub("^_", "X_", field.name))
    return effects | {"customname": _option(options, "customname", go_name)}


def _losses(pair: Pair, old: Type, new: Type) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield a description of each piece of generated code that the type loses, with the options that decide it."""
    if not _has_options(old.options, new.options, old.file.options, new.file.options):
        return
    overruled, generators = pair.schemas.preferences.options, ((), _REVERSED_BY_GOGOFASTER, _REVERSED_BY_GOGOSLICK)
    losses: dict[str, tuple[str, ...]] = {}
    for generator in generators:
        losses = dict(_losses_under(generator, old, new, overruled)) | losses
    yield from losses.items()


def _losses_under(
    generator: Collection[str], old: Type, new: Type, overruled: Collection[str]
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield the losses under one generator, which is given as the options whose defaults it reverses."""
    is_on = partial(_is_on, overruled=overruled, reversed_defaults=generator)
    for what, options in (_OF_MESSAGES if isinstance(new, Message) else _OF_ENUMS).items():
        turned_off = tuple(option for option in options if is_on(old, option))
        if turned_off and not any(is_on(new, option) for option in options):
            yield f"loses its generated {what}", turned_off
    prefix = "goproto_enum_prefix"
    if not isinstance(new, Message) and is_on(old, prefix) != is_on(new, prefix):
        yield f"{'gains' if is_on(new, prefix) else 'loses'} the prefix of its constants", (prefix,)


def _is_on(declared: Type, option: str, overruled: Collection[str], reversed_defaults: Collection[str] = ()) -> bool:
    own, of_file = (without_options(options, overruled) for options in (declared.options, declared.file.options))
    written = _option(own, option) or _option(of_file, f"{option}_all")
    return written == "true" if written else option.startswith(_ON_BY_DEFAULT) != (option in reversed_defaults)


def _tags(field: Field, options: Node) -> dict[str, str]:
    """Return the field's struct tags, without flags such as `omitempty`, which only affect empty values."""
    tags = {"json": _option(options, "jsontag", field.name)}
    tags |= dict(re.findall(r'\b(\w++):"([^"]*)"', _option(options, "moretags")))
    keys = {}
    for tag, text in tags.items():
        key, *flags = text.split(",")
        if tag == "json" and not key:
            key = _field_effects(field, options)["customname"]
        if tag in GO_ENCODING_TAGS and key != "-":  # A field that was never written has no key to lose.
            keys[tag] = ",".join([key, *sorted(set(flags) - {"omitempty", "omitzero"})])
    return keys
