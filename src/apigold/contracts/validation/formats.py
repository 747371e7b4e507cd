"""Defines the well-known formats of strings, such as `email` and `ipv4`, as each validation library checks them."""

from typing import NamedTuple

from apigold.contracts.validation.constraints import Constraint, IsNetwork, KnownToAllow, Length, Matches, Test

_HEX = "[0-9a-fA-F]"
_OCTET = "(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_IPV4 = rf"({_OCTET}\.){{3}}{_OCTET}"
_GROUP = f"{_HEX}{{1,4}}"
_LAST_TWO_GROUPS = f"({_GROUP}:{_GROUP}|{_IPV4})"
# An IPv6 address has eight groups, and `::` stands for at least one of them. This maps the most groups that may come
# before `::` to the pattern of what follows it.
_AFTER_GAP = {**{5 - n: f"({_GROUP}:){{{n}}}{_LAST_TWO_GROUPS}" for n in range(6)}, 6: _GROUP, 7: ""}
_GAPPED = [
    (f"(({_GROUP}:){{0,{most - 1}}}{_GROUP})?" if most else "") + f"::{rest}" for most, rest in _AFTER_GAP.items()
]
_IPV6 = f"(({_GROUP}:){{6}}{_LAST_TWO_GROUPS}|{'|'.join(_GAPPED)})"
_ZONED_IPV6 = rf"{_IPV6}(%[^\x00]+)?"
_IPV4_RANGE, _IPV6_RANGE = f"{_IPV4}/(3[0-2]|[12]?[0-9])", f"{_IPV6}/(12[0-8]|1[01][0-9]|[1-9]?[0-9])"
# Among valid IPv6 addresses, this matches those that stand for an IPv4 address, such as `::ffff:192.0.2.1`.
_IPV4_MAPPED = f"[0:]*:[fF]{{4}}:{_LAST_TWO_GROUPS}|(0+:){{5}}[fF]{{4}}:.*"
_PORT = "(0|[1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5])"

_LABEL_END = "[a-zA-Z0-9-]*[a-zA-Z0-9]"
# protovalidate refuses a host name whose last label is all digits, and protoc-gen-validate does not.
_HOSTNAME = rf"([a-zA-Z0-9]({_LABEL_END})?\.)*([0-9]*[a-zA-Z]({_LABEL_END})?|[0-9]+-{_LABEL_END})\.?"
_PGV_HOSTNAME = rf"([a-zA-Z0-9]({_LABEL_END})?\.)*[a-zA-Z0-9]({_LABEL_END})?\.?"
_NO_LONG_LABEL = Matches(r"^([a-zA-Z0-9-]*\.)*[a-zA-Z0-9-]{64}", must_match=False)
_MAIL_LABEL = "[a-zA-Z0-9]([a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?"
_EMAIL = rf"[a-zA-Z0-9.!#$%&'*+/=?^_`{{|}}~-]+@{_MAIL_LABEL}(\.{_MAIL_LABEL})*"


def _uri_character(more: str) -> str:
    return rf"([a-zA-Z0-9._~!$&'()*+,;=\-{more}]|%{_HEX}{{2}})"


_IP_LITERAL = rf"\[({_IPV6}(%25([a-zA-Z0-9._~-]|%{_HEX}{{2}})+)?|[vV]{_HEX}+\.[a-zA-Z0-9._~!$&'()*+,;=:-]+)\]"
_AUTHORITY = f"//({_uri_character(':')}*@)?({_IP_LITERAL}|{_uri_character('')}*)(:[0-9]*)?"
_SEGMENTS = f"(/{_uri_character(':@/')}*)?"
_ROOTED = f"{_AUTHORITY}{_SEGMENTS}|/({_uri_character(':@')}+{_SEGMENTS})?"
_QUERY_AND_FRAGMENT = rf"(\?{_uri_character(':@/?')}*)?(#{_uri_character(':@/?')}*)?"
_URI = f"[a-zA-Z][a-zA-Z0-9+.-]*:({_ROOTED}|{_uri_character(':@')}+{_SEGMENTS})?{_QUERY_AND_FRAGMENT}"
_RELATIVE_URI = f"({_ROOTED}|{_uri_character('@')}+{_SEGMENTS})?{_QUERY_AND_FRAGMENT}"
_PROTOBUF_NAME = r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*"


class _Format(NamedTuple):
    """Defines a format by a pattern that the whole string must match, and by further tests in `also`.

    `covers` lists the kinds of string that the format accepts, and defaults to its own name. A format is known to
    accept all that another does if it covers all of the other's kinds, which saves a search.
    """

    pattern: str
    covers: str = ""
    also: tuple[Test, ...] = ()


def _host(longest: int) -> tuple[Test, ...]:
    """Return the length limits of a host name: 63 characters for each label, and `longest` for the whole."""
    return _NO_LONG_LABEL, Length(((0, longest),))


_UNZONED_IPS = "ipv4 ipv6 mapped_ipv4"
# These are the formats of protovalidate, which follows their RFCs.
FORMATS = {
    "email": _Format(_EMAIL),
    "hostname": _Format(_HOSTNAME, also=_host(253)),
    "ipv4": _Format(_IPV4),
    "ipv6": _Format(_ZONED_IPV6, "ipv6 mapped_ipv4 zoned_ipv6"),
    "ip": _Format(f"{_IPV4}|{_ZONED_IPV6}", f"{_UNZONED_IPS} zoned_ipv6"),
    "address": _Format(f"{_HOSTNAME}|{_IPV4}|{_ZONED_IPV6}", f"hostname {_UNZONED_IPS} zoned_ipv6", _host(253)),
    "host_and_port": _Format(rf"({_HOSTNAME}|{_IPV4}|\[{_ZONED_IPV6}\]):{_PORT}", also=_host(259)),
    "ipv4_prefix": _Format(_IPV4_RANGE, "network4", (IsNetwork(),)),
    "ipv6_prefix": _Format(_IPV6_RANGE, "network6", (IsNetwork(),)),
    "ip_prefix": _Format(f"{_IPV4_RANGE}|{_IPV6_RANGE}", "network4 network6", (IsNetwork(),)),
    "ipv4_with_prefixlen": _Format(_IPV4_RANGE, "network4 host4"),
    "ipv6_with_prefixlen": _Format(_IPV6_RANGE, "network6 host6"),
    "ip_with_prefixlen": _Format(f"{_IPV4_RANGE}|{_IPV6_RANGE}", "network4 host4 network6 host6"),
    "uri": _Format(_URI),
    "uri_ref": _Format(f"{_URI}|{_RELATIVE_URI}", "uri relative"),
    "uuid": _Format(f"{_HEX}{{8}}(-{_HEX}{{4}}){{3}}-{_HEX}{{12}}"),
    "tuuid": _Format(f"{_HEX}{{32}}"),
    "ulid": _Format("[0-7][0-9A-HJKMNP-TV-Za-hjkmnp-tv-z]{25}"),
    "protobuf_fqn": _Format(_PROTOBUF_NAME),
    "protobuf_dot_fqn": _Format(rf"\.{_PROTOBUF_NAME}"),
}
_EMAIL_EXAMPLES = ("a@example.com", "Ann <a@example.com>")
_URI_EXAMPLES = ("https://example.com/", "https://example.com/?ids[]=1")
# protoc-gen-validate gives these names another meaning, which is taken from the Go code that it generates. It leaves
# emails and URIs to Go's lenient parsers, so their patterns here say only what every valid value must have.
PGV_FORMATS = FORMATS | {
    "hostname": _Format(_PGV_HOSTNAME, "hostname ipv4 numeric_hostname", _host(253)),
    "ipv4": _Format(f"{_IPV4}|{_IPV6}", "ipv4 mapped_ipv4", (Matches(f"^({_IPV4}|{_IPV4_MAPPED})$"),)),
    "ipv6": _Format(_IPV6, "ipv6", (Matches(f"^({_IPV4_MAPPED})$", must_match=False),)),
    "ip": _Format(f"{_IPV4}|{_IPV6}", _UNZONED_IPS),
    "address": _Format(f"{_PGV_HOSTNAME}|{_IPV6}", f"hostname numeric_hostname {_UNZONED_IPS}", _host(253)),
    "email": _Format(r"[\s\S]+@[\s\S]+", "pgv_email", (KnownToAllow(_EMAIL_EXAMPLES),)),
    "uri": _Format(r"[a-zA-Z][a-zA-Z0-9+.-]*:[\s\S]*", "pgv_uri", (KnownToAllow(_URI_EXAMPLES),)),
    "uri_ref": _Format(r"[\s\S]*", "pgv_uri pgv_relative", (KnownToAllow(("", "a", *_URI_EXAMPLES)),)),
}
# These are the sizes that a format allows in a `bytes` field.
BYTE_FORMATS = {"ip": (4, 16), "ipv4": (4,), "ipv6": (16,), "uuid": (16,)}
# These are the patterns of HTTP headers, keyed by the options `well_known_regex` and `strict`.
HEADERS = {
    ("HTTP_HEADER_NAME", True): r"^:?[0-9a-zA-Z!#$%&'*+,\-.^_|~`]+$",
    ("HTTP_HEADER_NAME", False): r"^[^\x00\n\r]+$",
    ("HTTP_HEADER_VALUE", True): r"^[^\x00-\x08\x0a-\x1f\x7f]*$",
    ("HTTP_HEADER_VALUE", False): r"^[^\x00\n\r]*$",
}
# These strings are tried before any search, because they make a clearer witness than the shortest string does.
EXAMPLES = (
    "a",
    "a@example.com",
    "example.com",
    "example.com:80",
    "https://example.com/",
    "192.0.2.1",
    "2001:db8::1",
    "192.0.2.0/24",
    "192.0.2.1/24",
    "2001:db8::/32",
    "2001:db8::1/32",
)


def format_constraints(name: str, rule: str, is_pgv: bool = False) -> list[Constraint]:
    """Return the constraints of a named format, as protovalidate or (`is_pgv`) protoc-gen-validate defines it."""
    pattern, covers, also = (PGV_FORMATS if is_pgv else FORMATS)[name]
    kinds = frozenset(f"format {kind}" for kind in (covers or name).split())
    return [Constraint(rule, test, alternatives=kinds) for test in (Matches(f"^({pattern})$"), *also)]
