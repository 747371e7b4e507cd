"""What is left to say of an element once the rules about data have spoken: annotations, options and spelling."""

from collections.abc import Collection, Iterator, Sequence

from apigold.rules import google_api
from apigold.rules.change import Change
from apigold.rules.field_matching import FieldMatch
from apigold.rules.options import Element, differences, option_changes, other_change
from apigold.schema.build import is_map_entry
from apigold.schema.model import Enum, Field, Service, Type
from apigold.schema.proto_text import declaration
from apigold.store.textproto import Node, children, scalar, without

# Built-in options whose effect other rules judge, and so name if it breaks anything.
_JUDGED = (
    "features",
    "packed",
    "ctype",
    "jstype",
    "allow_alias",
    "message_set_wire_format",
    "idempotency_level",
    "no_standard_descriptor_accessor",
)
_LISTS = ("field", "value", "method", "nested_type", "enum_type", "extension", "message", "service", "oneof_decl")
_RANGES = ("reserved_range", "reserved_name", "extension_range")


def annotation_and_option_changes(element: Element, explained: Collection[str]) -> list[Change]:
    if element.old.get("options") == element.new.get("options"):
        return []
    changes = list(google_api.annotation_changes(element))
    explained = [*explained, *(key for change in changes for key in google_api.EXPLAINS[change.rule])]
    return [*changes, *option_changes(element, explained)]


def judged_options(symbol: str, changes: Sequence[Change]) -> Collection[str]:
    return _JUDGED if any(change.symbol == symbol and change.breaks for change in changes) else ()


def field_details(match: FieldMatch, changes: Sequence[Change]) -> Iterator[Change]:
    broken, owner = {change.symbol for change in changes if change.breaks}, match.numbering.name
    for old, new in match.pairs:
        if old.node == new.node:
            continue
        element = Element(new.full_name, new.file.name, owner, str(new.number), old.node, new.node)
        found = annotation_and_option_changes(element, _JUDGED if new.full_name in broken else ())
        if not found and new.full_name not in broken and _spelling(old) != _spelling(new):
            was, now = declaration(old), declaration(new)
            if was != now or old.file.syntax == new.file.syntax:  # Else the file's new syntax says it.
                found = [other_change(element, f"is spelled differently: `{was}` is now `{now}`")]
        yield from found
    yield from _member_options(match.old, match.new, "oneof_decl")
    before = {scalar(span, "start"): span for span in children(match.old.node, "extension_range")}
    for span in children(match.new.node, "extension_range"):
        if (start := scalar(span, "start")) in before:
            yield from option_changes(
                Element(owner, match.new.file.name, owner, f"extensions {start}", before[start], span), ()
            )


def value_details(old: Enum, new: Enum) -> Iterator[Change]:
    return _member_options(old, new, "value")


def method_details(old: Service, new: Service, changes: Sequence[Change]) -> Iterator[Change]:
    for name, method in new.methods.items():
        if name in old.methods:
            element = Element(
                method.full_name, new.file.name, new.full_name, f"rpc {name}", old.methods[name].node, method.node
            )
            yield from annotation_and_option_changes(element, judged_options(method.full_name, changes))


def range_spellings(old: Type, new: Type) -> list[str]:
    """Differences in reservations and extension ranges that break nothing, and that no rule has named."""
    said = []
    is_same_set = (old.reserved, old.reserved_names) == (new.reserved, new.reserved_names)
    if is_same_set and any(old.node.get(key) != new.node.get(key) for key in ("reserved_range", "reserved_name")):
        said.append("spells its reservations differently")
    was, now = ([without(span, "options") for span in children(t.node, "extension_range")] for t in (old, new))
    return said if was == now else [*said, "has other extension ranges"]


def leftover(element: Element, of_ranges: Sequence[str] = ()) -> Iterator[Change]:
    """For a message, enum, service or file in which nothing breaks."""
    for key in _LISTS:
        was, now = _names(element.old, key), _names(element.new, key)
        both = set(was) & set(now)
        if [name for name in was if name in both] != [name for name in now if name in both]:
            yield other_change(element, "declares its members in another order")
            break
    yield from (other_change(element, said) for said in of_ranges)
    old, new = (without(node, "name", "options", *_LISTS, *_RANGES) for node in (element.old, element.new))
    for path, before, after in differences(old, new):
        yield other_change(element, f"had {path} {before}, and now has {after}")


def _spelling(field: Field) -> Node:
    """Without what changes along with something else: a oneof's position, a renamed type."""
    return without(field.node, "number", "oneof_index", "type_name", "extendee")


def _names(node: Node, key: str) -> list[str]:
    members = (member for member in node.get(key, ()) if isinstance(member, str) or not is_map_entry(member))
    return [member if isinstance(member, str) else scalar(member, "name") for member in members]


def _member_options(old: Type, new: Type, key: str) -> Iterator[Change]:
    before = {scalar(member, "name"): member for member in children(old.node, key)}
    for member in children(new.node, key):
        if (name := scalar(member, "name")) in before:
            element = Element(f"{new.full_name}.{name}", new.file.name, new.full_name, name, before[name], member)
            yield from annotation_and_option_changes(element, ())
