"""Random validation rules, and values to try them on."""

import math
from typing import NamedTuple

from google.protobuf import duration_pb2, timestamp_pb2

FIELD = "(buf.validate.field)"
_TEXTS = [
    *("", "a", "b", "ab", "ba", "abc", "abab", "aaaaa", "A", "1", "a1", "é", "éé", "a b", "a\n", "/a", "a:1"),
    *("a@example.com", "example.com", "example.com:80", "192.0.2.1", "::1", "192.0.2.0/24", "192.0.2.1/24"),
    *("https://example.com/", "00000000-0000-0000-0000-000000000000", "0" * 32),
]
_PATTERNS = ("^[a-z]+$", "^[a-z]*$", "^[a-z0-9]+$", "^a", "b$", "^(ab)*$", "^.{2,3}$", "(?i)^a+$", r"^\\w+$", "a|1")
_PATTERNS += (r"^\\p{L}+$", r"^[\\p{Ll}\\pN]*$", r"\\P{Lu}")
_FORMATS = ("email", "hostname", "ip", "ipv4", "ipv6", "address", "uri", "uri_ref", "uuid", "tuuid", "ip_prefix")
_FORMATS += ("ip_with_prefixlen", "host_and_port")


class Kind(NamedTuple):
    """`rules` is the name under which protovalidate keeps those of the type."""

    type: str
    rules: str
    literals: list
    values: list


KINDS = [
    Kind("int32", "int32", ["-2", "0", "1", "2", "5"], [-(2**31), *range(-3, 7), 2**31 - 1]),
    Kind("uint64", "uint64", ["0", "1", "2", "5"], [*range(7), 2**64 - 1]),
    Kind("sint64", "sint64", ["-2", "0", "1", "5"], list(range(-3, 7))),
    Kind("double", "double", ["-1.5", "0", "1", "2.5"], [-math.inf, -2, -1.5, 0, 0.5, 1, 2.5, 3, math.inf, math.nan]),
    Kind("float", "float", ["0", "0.1", "1"], [-1, 0, 0.05, 0.1, 0.5, 1, 2, math.inf, math.nan]),
    Kind("bool", "bool", ["true", "false"], [True, False]),
    Kind("State", "enum", ["0", "1", "2", "7"], [0, 1, 2, 3, 7]),
    *[Kind("string", "string", ['""', '"a"', '"ab"', '"b"', '"é"'], _TEXTS)] * 4,
    Kind("bytes", "bytes", ['"a"', '"ab"', '"b"'], [b"", b"a", b"b", b"ab", b"ba", b"abc", b"abab", b"a" * 16]),
    Kind(
        "google.protobuf.Duration",
        "duration",
        ["{}", "{ seconds: 1 }", "{ seconds: 2 nanos: 5 }", "{ seconds: -1 }"],
        [
            duration_pb2.Duration(seconds=s, nanos=n)
            for s, n in ((-2, 0), (-1, 0), (0, 0), (0, 1), (1, 0), (2, 5), (3, 0))
        ],
    ),
    Kind(
        "google.protobuf.Timestamp",
        "timestamp",
        ["{}", "{ seconds: 10 }", "{ seconds: 20 }"],
        [timestamp_pb2.Timestamp(seconds=seconds) for seconds in (-1, 0, 10, 15, 20, 21)],
    ),
]


def _typed_rules(kind, random):
    """By the group of which protovalidate takes one."""
    one = random.choice
    some = f"[{', '.join(random.sample(kind.literals, random.randint(1, 2)))}]"
    found = {"const": f"const: {one(kind.literals)}"} if random.random() < 0.3 or kind.rules == "bool" else {}
    if kind.rules not in ("bool", "timestamp"):
        found |= {"in": f"in: {some}"} if random.random() < 0.5 else {"not_in": f"not_in: {some}"}
    if kind.rules == "enum":
        found["defined"] = "defined_only: true"
    elif kind.rules in ("string", "bytes"):
        found["min"], found["max"] = f"min_len: {one([0, 1, 2])}", f"max_len: {one([2, 3, 20])}"
        found["part"] = f"{one(['prefix', 'suffix', 'contains'])}: {one(kind.literals)}"
        found["pattern"] = f'pattern: "{one(_PATTERNS)}"'
        found["format"] = f"{one(_FORMATS if kind.rules == 'string' else ('ip', 'ipv4'))}: true"
        if kind.rules == "string":
            found["bytes"] = f"max_bytes: {one([2, 3, 20])}"
    elif kind.rules != "bool":
        found["low"] = f"{one(['gt', 'gte'])}: {one(kind.literals)}"
        found["high"] = f"{one(['lt', 'lte'])}: {one(kind.literals)}"
        if kind.rules in ("float", "double"):
            found["finite"] = "finite: true"
    return found


def _picked(candidates, random):
    return {
        key: candidates[key] for key in random.sample(sorted(candidates), min(random.randint(0, 2), len(candidates)))
    }


def _edited(make, random):
    """Two sets of rules that mostly differ in one."""
    old = _picked(make(), random)
    kept = {key: rule for key, rule in old.items() if random.random() < 0.7}
    respun = {key: rule for key, rule in make().items() if key in old and key not in kept and random.random() < 0.7}
    added = dict(list(_picked(make(), random).items())[:1]) if random.random() < 0.5 else {}
    return " ".join(old.values()), " ".join((kept | respun | added).values())


def random_field(random):
    """Both versions of a field `x`, and the values to try: None leaves it unset."""
    kind, label = random.choice(KINDS), random.choice(["", "", "optional ", "repeated ", "map"])
    typed = [f"{kind.rules} {{ {rules} }}" for rules in _edited(lambda: _typed_rules(kind, random), random)]
    ignores = ["ignore: IGNORE_IF_ZERO_VALUE"] * 3 + ["ignore: IGNORE_ALWAYS"]

    def general():
        found = {"presence": random.choice(["required: true", random.choice(ignores)])}
        if kind.rules == "int32" and label in ("", "optional "):
            found["cel"] = f'cel_expression: "this {random.choice(["<", ">=", "!="])} {random.choice(kind.literals)}"'
        return found

    def counts():
        unit = "pairs" if label == "map" else "items"
        found = {"min": f"min_{unit}: {random.randint(0, 2)}", "max": f"max_{unit}: {random.randint(2, 3)}"}
        if label == "map":
            return found | {"keys": f"keys {{ string {{ max_len: {random.randint(1, 2)} }} }}"}
        return found if "." in kind.type else found | {"unique": "unique: true"}

    declared, values = f"{label}{kind.type}", kind.values
    if label in ("repeated ", "map"):
        outer, inner = ("map", "values") if label == "map" else ("repeated", "items")
        parts = zip(_edited(counts, random), typed, strict=True)
        typed = [f"{outer} {{ {count} {inner} {{ {rules} }} }}" for count, rules in parts]
        values = [[value] * count for value in values for count in (1, 2, 4)]
        values += [random.choices(kind.values, k=random.randint(2, 3)) for _ in range(10)]
    if label == "map":
        declared = f"map<string, {kind.type}>"
        values = [dict(zip(keys, items, strict=False)) for items in values for keys in ("abcd", ["aa", "b", "ccc"])]
    both = zip(_edited(general, random), typed, strict=True)
    return [f"{declared} x = 1 [{FIELD} = {{ {first} {second} }}];" for first, second in both], [None, *values]
