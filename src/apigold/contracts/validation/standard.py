"""The standard rules for one type, such as `string { min_len: 1 }`. Both libraries spell them alike."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from apigold.base import intervals
from apigold.base.intervals import Intervals
from apigold.base.text_tree import Node, scalar, values_on_one_line
from apigold.contracts.patterns.shortest import UNBOUNDED
from apigold.contracts.patterns.syntax import literal
from apigold.contracts.validation import formats
from apigold.contracts.validation.constraints import (
    ALL_NUMBERS,
    Constraint,
    Each,
    Exactly,
    FromNow,
    Length,
    Matches,
    Test,
    Unique,
    Within,
    common,
    other_than,
    unknown,
)
from apigold.contracts.validation.domains import FLOATS, TEXTS, Domain, from_option, rank
from apigold.schema.proto_text import option_name

_LOWER_BOUNDS, _UPPER_BOUNDS = ("gt", "gte"), ("lt", "lte")
# Each is a bound on a length, and whether that is counted in bytes of UTF-8.
_LENGTHS = {
    "len": ("const", False),
    **dict.fromkeys(("min_len", "min_items", "min_pairs"), ("gte", False)),
    **dict.fromkeys(("max_len", "max_items", "max_pairs"), ("lte", False)),
    "len_bytes": ("const", True),
    "min_bytes": ("gte", True),
    "max_bytes": ("lte", True),
}
# Each is a pattern around the rule's values, and whether text must match it.
_TEXT_RULES = {
    "const": ("^(%s)$", True),
    "in": ("^(%s)$", True),
    "not_in": ("^(%s)$", False),
    "prefix": ("^(%s)", True),
    "suffix": ("(%s)$", True),
    "contains": ("(%s)", True),
    "not_contains": ("(%s)", False),
}
_FLAGS: dict[str, Test] = {"unique": Unique(), "lt_now": FromNow(latest=0), "gt_now": FromNow(earliest=0)}
# These ask nothing themselves, or are read with the field.
_NO_CONSTRAINTS = ("example", "strict", "ignore_empty", "required", "items", "keys", "values")


def standard_constraints(rules: Node, domain: Domain) -> Iterator[Constraint]:
    """What is not understood, such as a predefined rule, is known by its text."""
    bounds = [key for key in (*_LOWER_BOUNDS, *_UPPER_BOUNDS) if key in rules]
    for key, written in rules.items():
        is_switched_off = written == ["false"] and key != "const" and not key.startswith("[")
        if key in _NO_CONSTRAINTS or is_switched_off or key in bounds[1:]:
            continue
        keys = bounds if key in bounds else [key]
        rule = f"{domain.kind}." + ", ".join(f"{option_name(key)} = {values_on_one_line(rules[key])}" for key in keys)
        try:
            if key in bounds:
                yield Constraint(rule, Within(_between(rules, bounds, domain)))
            else:
                yield from _constraints(rule, key, rules, domain)
        except ValueError:  # Another version of the library, or a look-alike, has given the name another type.
            yield unknown(rule)


def _constraints(rule: str, key: str, rules: Node, domain: Domain) -> list[Constraint]:
    kind, written = domain.kind, rules[key]
    if kind == "string" and key in formats.FORMATS:
        return formats.format_constraints(key, rule)
    if kind == "string" and key == "well_known_regex":
        name, is_strict = scalar(rules, key).removeprefix("KNOWN_REGEX_"), scalar(rules, "strict") != "false"
        pattern = formats.HEADERS.get((name, is_strict))
        return [Constraint(rule if is_strict else f"{rule}, strict = false", Matches(pattern))] if pattern else []
    if key == "defined_only" and domain.defined:
        return [Constraint(f"{rule} ({intervals.spelled(domain.defined)})", Within(domain.defined))]
    test = standard_test(key, written, domain)
    return [Constraint(rule, test) if test else unknown(rule)]


def standard_test(key: str, written: list[Any], domain: Domain) -> Test | None:
    """`written` are the rule's values in text format."""
    kind = domain.kind
    if key in _FLAGS:
        return _FLAGS[key]
    if key in _LENGTHS and (kind in TEXTS or domain.parts):
        bound, in_utf8 = _LENGTHS[key]
        return Length(common(compared(bound, from_option(written[-1], "uint64")), ((0, UNBOUNDED),)), in_utf8)
    if kind in TEXTS and key in _TEXT_RULES:
        around, must_match = _TEXT_RULES[key]
        return Matches(around % _any_of(from_option(text, kind) for text in written), must_match)
    if kind == "string" and key == "pattern":
        return Matches(from_option(written[-1], kind))
    if kind == "bytes" and key in formats.BYTE_FORMATS:
        return Length(intervals.of_numbers(formats.BYTE_FORMATS[key]))
    if kind == "field_mask" and key == "const":
        return Exactly(from_option(written[-1], kind))
    if kind == "field_mask" and key in ("in", "not_in"):  # A path covers all that lies below it.
        paths = _any_of(from_option(path, "string") for path in written)
        return Each(Constraint(key, Matches(rf"^({paths})($|\.)", key == "in")), "")
    if kind == "timestamp" and key == "within":
        margin = from_option(written[-1], "duration")
        return FromNow(-margin, margin)
    if kind in FLOATS and key == "finite":
        return Within(((rank(-math.inf, kind) + 1, rank(math.inf, kind) - 1),))
    if domain.numbers and key in ("const", "in", "not_in"):
        listed = common(intervals.of_numbers(from_option(number, kind) for number in written), comparable(domain))
        return Within(other_than(listed) if key == "not_in" else listed)
    return None


def compared(bound: str, number: int) -> Intervals:
    lowest, highest = ALL_NUMBERS[0]
    spans = {
        "const": (number, number),
        "gt": (number + 1, highest),
        "gte": (number, highest),
        "lt": (lowest, number - 1),
        "lte": (lowest, number),
    }
    return intervals.merged([spans[bound]])


def comparable(domain: Domain) -> Intervals:
    """NaN is equal to nothing, and within no bounds."""
    return compared("lte", rank(math.inf, domain.kind)) if domain.kind in FLOATS else ALL_NUMBERS


def _between(rules: Node, bounds: list[str], domain: Domain) -> Intervals:
    """A lower bound above the upper one asks for a value outside the two."""
    numbers = [from_option(rules[bound][-1], domain.kind) for bound in bounds]
    if not domain.numbers:
        raise ValueError(domain.kind)
    sides = [compared(bound, number) for bound, number in zip(bounds, numbers, strict=True)]
    is_inverted = numbers[0] > numbers[-1]
    allowed = intervals.merged(sides[0] + sides[-1]) if is_inverted else common(sides[0], sides[-1])
    return common(allowed, comparable(domain))


def _any_of(texts: Iterable[str]) -> str:
    return "|".join(sorted(set(map(literal, texts))))
