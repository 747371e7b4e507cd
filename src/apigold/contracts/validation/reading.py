"""From a message's options to its constraints. Where both libraries are used, a value must satisfy both."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from apigold.base.option_paths import leaving_out
from apigold.base.text_tree import Node, child, children, one_line, scalar, scalars, without
from apigold.contracts.validation import cel
from apigold.contracts.validation.constraints import Case, Constraint, Each, Matches, Never, unknown
from apigold.contracts.validation.domains import Domain, Value, default_of, domain_of
from apigold.contracts.validation.formats import HEADERS
from apigold.contracts.validation.standard import standard_constraints
from apigold.schema.index import Schema
from apigold.schema.model import Field, Message

_FIELD, _ONEOF, _MESSAGE = "[buf.validate.field]", "[buf.validate.oneof]", "[buf.validate.message]"
_PGV_FIELD, _PGV_ONEOF = "[validate.rules]", "[validate.required]"
_PGV_REQUIRING = ("message", "any", "duration", "timestamp")  # Each has a `required`, which works on any message.
_PGV_SWITCHES = ("[validate.disabled]", "[validate.ignored]")
OPTIONS = (_FIELD, _ONEOF, _MESSAGE, _PGV_FIELD, _PGV_ONEOF, *_PGV_SWITCHES)

# All but the first are from before protovalidate 1.0.
_IF_ZERO = ("IGNORE_IF_ZERO_VALUE", "IGNORE_IF_UNPOPULATED", "IGNORE_EMPTY")
_IF_DEFAULT = ("IGNORE_IF_DEFAULT_VALUE", "IGNORE_DEFAULT")
_GENERAL = ("cel", "cel_expression", "required", "ignore", "ignore_empty", "skipped", "message")
# The members that hold the rules for the parts of a list or map, each with the part's place in a map's pair.
_PARTS: dict[str, dict[str, int | None]] = {"repeated": {"items": None}, "map": {"keys": 0, "values": 1}}
_REQUIRED = Constraint("required = true", Never(), Case.UNSET)


class FieldRules(NamedTuple):
    """`descends` says whether the messages in the field are held to their own rules."""

    field: Field
    domain: Domain
    default: Value
    constraints: tuple[Constraint, ...] = ()
    descends: bool = False

    @property
    def needs_value(self) -> bool:
        return any(Case.UNSET in c.cases and c.holds(self.default) is False for c in self.constraints)


class Group(NamedTuple):
    """Fields, by number, of which at most one may be set. `oneof` is the name of a real one."""

    rule: str
    numbers: frozenset[int]
    needs_one: bool
    oneof: str = ""


class MessageRules(NamedTuple):
    """`clauses` are all of its CEL, and `unread` those that did not become a constraint of a field."""

    fields: dict[int, FieldRules]
    groups: tuple[Group, ...] = ()
    clauses: tuple[cel.Clause, ...] = ()
    unread: tuple[cel.Clause, ...] = ()


def has_rules(message: Message) -> bool:
    nodes = (message.node, *message.node.get("field", ()), *message.node.get("oneof_decl", ()))
    return any(key in OPTIONS for node in nodes for options in node.get("options", ()) for key in options)


def no_rules(message: Message, schema: Schema) -> MessageRules:
    """All that the types and real oneofs allow."""
    fields, members = {}, dict[str, set[int]]()
    for field in message.fields:
        domain = domain_of(field, schema)
        fields[field.number] = FieldRules(field, domain, default_of(field, domain, schema))
        if field.oneof:
            members.setdefault(field.oneof, set()).add(field.number)
    groups = (Group(f"oneof {name}", frozenset(numbers), False, name) for name, numbers in members.items())
    return MessageRules(fields, tuple(groups))


def rules_of(message: Message, schema: Schema, overruled: Collection[str] = ()) -> MessageRules:
    """`overruled` names the options that do not count."""
    own = leaving_out(child(message.node, "options"), overruled)
    ignored = [_PGV_FIELD, _PGV_ONEOF] if any(scalar(own, key) == "true" for key in _PGV_SWITCHES) else []
    if scalar(child(own, _MESSAGE), "disabled") == "true":
        ignored, own = [*ignored, _FIELD, _ONEOF], {}

    def options_of(node: Node) -> Node:
        return without(leaving_out(child(node, "options"), overruled), *ignored)

    plain = no_rules(message, schema)
    oneofs = {scalar(node, "name"): options_of(node) for node in children(message.node, "oneof_decl")}
    real_groups = [_with_requirement(group, oneofs[group.oneof]) for group in plain.groups]
    listed_groups = [_listed_group(rule, message) for rule in children(child(own, _MESSAGE), "oneof")]
    grouped = {number for group in listed_groups for number in group.numbers}
    clauses = tuple(cel.clauses_in(child(own, _MESSAGE)))
    fields, read = {}, set()
    for number, bare in plain.fields.items():
        options = options_of(bare.field.node)
        constraints = [
            *_protovalidate(child(options, _FIELD), bare, is_grouped=number in grouped),
            *_protoc_gen_validate(child(options, _PGV_FIELD), bare),
        ]
        for clause in clauses:
            if found := _from_message(clause, bare):
                constraints += found
                read.add(clause)
        descends = not ignored and not any(_skips(child(options, key)) for key in (_FIELD, _PGV_FIELD))
        fields[number] = bare._replace(constraints=tuple(constraints), descends=descends)
    unread = tuple(clause for clause in clauses if clause not in read)
    return MessageRules(fields, (*real_groups, *listed_groups), clauses, unread)


def _with_requirement(group: Group, options: Node) -> Group:
    if "true" in (scalar(child(options, _ONEOF), "required"), scalar(options, _PGV_ONEOF)):
        return group._replace(rule="required = true", needs_one=True)
    return group


def _listed_group(rule: Node, message: Message) -> Group:
    names = scalars(rule, "fields")
    numbers = frozenset(field.number for field in message.fields if field.name in names)
    return Group(f"oneof = {one_line(rule)}", numbers, scalar(rule, "required") == "true")


def _protovalidate(rules: Node, of: FieldRules, is_grouped: bool) -> list[Constraint]:
    if not rules or _is_ignored(rules):
        return []
    ignore = scalar(rules, "ignore")
    spares_zero = _spares_zero(rules) or (is_grouped and not ignore)
    if ignore in _IF_DEFAULT and of.default != of.domain.zero:
        return [unknown(one_line(rules))._replace(cases=Case.ANY)]
    if of.field.has_presence:
        cases = Case.OTHER if ignore in _IF_DEFAULT else Case.SET
    else:
        cases = Case.OTHER if spares_zero else Case.ANY
    constraints = _only_in(cases, _of_value(rules, of.domain, is_pgv=False))
    return [_REQUIRED, *constraints] if scalar(rules, "required") == "true" else constraints


def _protoc_gen_validate(rules: Node, of: FieldRules) -> list[Constraint]:
    """Its code skips an unset member of a oneof or proto3 `optional`, and reads any other scalar by its getter."""
    if not rules:
        return []
    field = of.field
    is_guarded = bool(field.oneof) or scalar(field.node, "proto3_optional") == "true"
    if _spares_zero(child(rules, of.domain.kind)):
        cases = Case.OTHER
    elif is_guarded or (field.kind == "message" and not field.repeated):
        cases = Case.SET
    else:
        cases = Case.ANY
    constraints = _only_in(cases, _of_value(rules, of.domain, is_pgv=True))
    is_required = any(scalar(child(rules, key), "required") == "true" for key in _PGV_REQUIRING)
    return [_REQUIRED, *constraints] if is_required and not is_guarded and not field.repeated else constraints


def _of_value(rules: Node, domain: Domain, is_pgv: bool) -> Iterator[Constraint]:
    """What is asked of a field's value, or of one item, key or value in it."""
    typed = child(rules, domain.kind) if domain.kind != "message" else {}
    for constraint in standard_constraints(typed, domain):
        if is_pgv and constraint.test == Matches(HEADERS["HTTP_HEADER_NAME", False]):  # There it may be empty.
            constraint = constraint._replace(test=Matches(HEADERS["HTTP_HEADER_VALUE", False]))
        yield constraint
    for clause in cel.clauses_in(rules):
        yield from cel.constraints_of(clause, domain)
    for key, written in without(rules, domain.kind, *_GENERAL).items():  # Rules for another type.
        if key not in _PGV_REQUIRING or without(written[-1], "required"):
            yield unknown(f"{key} = {one_line(written[-1])}")
    for (key, part), inner_domain in zip(_PARTS.get(domain.kind, {}).items(), domain.parts, strict=False):
        inner_rules = child(typed, key)
        if _is_ignored(inner_rules):
            continue
        spares_zero = _spares_zero(inner_rules) or _spares_zero(child(inner_rules, inner_domain.kind))
        cases = Case.OTHER if spares_zero and inner_domain.kind != "message" else Case.SET
        for inner in _only_in(cases, _of_value(inner_rules, inner_domain, is_pgv)):
            yield Constraint(f"{domain.kind}.{key}.{inner.rule}", Each(inner, inner_domain.zero, part))


def _only_in(cases: Case, constraints: Iterable[Constraint]) -> list[Constraint]:
    """A constraint that itself spares zero goes on doing so."""
    return [c._replace(cases=cases if Case.ZERO in c.cases else Case.OTHER) for c in constraints]


def _from_message(clause: cel.Clause, of: FieldRules) -> list[Constraint]:
    """A message's clause as constraints of one field, if it is that simple."""
    if clause.alternatives == {f"has ( this . {of.field.name} )"}:
        return [_REQUIRED._replace(rule=clause.rule)]
    if (of.field.kind == "message" and not of.field.repeated) or of.default != of.domain.zero:
        return []
    constraints = cel.constraints_of(clause.about(of.field.name), of.domain)
    return _only_in(Case.ANY, constraints) if constraints[0].test else []


def _is_ignored(rules: Node) -> bool:
    return scalar(rules, "ignore") == "IGNORE_ALWAYS" or scalar(rules, "skipped") == "true"


def _spares_zero(rules: Node) -> bool:
    return scalar(rules, "ignore") in (*_IF_ZERO, *_IF_DEFAULT) or scalar(rules, "ignore_empty") == "true"


def _skips(rules: Node) -> bool:
    places = (rules, child(rules, "repeated", "items"), child(rules, "map", "values"))
    return any(_is_ignored(place) or scalar(child(place, "message"), "skip") == "true" for place in places)
