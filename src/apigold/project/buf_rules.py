"""Lists buf's breaking-change rules with their categories, and maps each to apigold's rules for the same changes."""

from collections.abc import Iterable
from typing import NamedTuple

CATEGORY_LEVELS = {"WIRE": "wire", "WIRE_JSON": "json", "CSR": "source", "PACKAGE": "source", "FILE": "source"}

_FILE_OPTIONS = (
    "CC_ENABLE_ARENAS CC_GENERIC_SERVICES CSHARP_NAMESPACE GO_PACKAGE JAVA_GENERIC_SERVICES "
    "JAVA_OUTER_CLASSNAME JAVA_PACKAGE OBJC_CLASS_PREFIX OPTIMIZE_FOR PHP_CLASS_PREFIX "
    "PHP_METADATA_NAMESPACE PHP_NAMESPACE PY_GENERIC_SERVICES RUBY_PACKAGE SWIFT_PREFIX"
)
# Each row has a buf rule, its categories in a v2 buf.yaml, and the apigold rules that report the same changes.
_TABLE = """
EXTENSION_NO_DELETE                            FILE                       field-removed type-moved
SERVICE_NO_DELETE                              FILE                       service-removed type-moved
ENUM_NO_DELETE                                 CSR,FILE                   enum-removed enum-renamed type-moved
FILE_NO_DELETE                                 CSR,FILE                   file-removed file-moved
MESSAGE_NO_DELETE                              CSR,FILE                   message-removed message-renamed type-moved
ENUM_SAME_TYPE                                 FILE,PACKAGE               enum-openness-changed
FIELD_SAME_CARDINALITY                         FILE,PACKAGE               field-label-changed
FIELD_SAME_LABEL                               -                          field-label-changed
FIELD_SAME_CPP_STRING_TYPE                     FILE,PACKAGE               generated-code-changed
FILE_SAME_PHP_GENERIC_SERVICES                 -                          -
FIELD_SAME_CTYPE                               -                          generated-code-changed
FIELD_SAME_JAVA_UTF8_VALIDATION                FILE,PACKAGE               field-utf8-validation-changed
FILE_SAME_JAVA_STRING_CHECK_UTF8               -                          field-utf8-validation-changed
FIELD_SAME_JSTYPE                              FILE,PACKAGE               generated-code-changed
FILE_SAME_JAVA_MULTIPLE_FILES                  FILE,PACKAGE               generated-code-changed
FIELD_SAME_UTF8_VALIDATION                     FILE,PACKAGE               field-utf8-validation-changed
RPC_NO_DELETE                                  FILE,PACKAGE               rpc-removed
ENUM_VALUE_NO_DELETE                           CSR,FILE,PACKAGE           enum-value-removed enum-value-retired
EXTENSION_MESSAGE_NO_DELETE                    CSR,FILE,PACKAGE           extension-range-removed
FIELD_NO_DELETE                                CSR,FILE,PACKAGE           field-removed field-retired
FIELD_SAME_TYPE                                CSR,FILE,PACKAGE           field-type-changed
FILE_SAME_SYNTAX                               CSR,FILE,PACKAGE           -
MESSAGE_NO_REMOVE_STANDARD_DESCRIPTOR_ACCESSOR CSR,FILE,PACKAGE           generated-code-changed
ONEOF_NO_DELETE                                CSR,FILE,PACKAGE           oneof-changed oneof-removed
ENUM_SAME_JSON_FORMAT                          CSR,FILE,PACKAGE,WIRE_JSON -
ENUM_VALUE_SAME_NAME                           CSR,FILE,PACKAGE,WIRE_JSON enum-value-renamed
FIELD_SAME_JSON_NAME                           CSR,FILE,PACKAGE,WIRE_JSON field-json-name-changed
FIELD_SAME_NAME                                CSR,FILE,PACKAGE,WIRE_JSON field-renamed
MESSAGE_SAME_JSON_FORMAT                       CSR,FILE,PACKAGE,WIRE_JSON -
FIELD_SAME_DEFAULT                             ALL                        field-default-changed
FIELD_SAME_ONEOF                               ALL       oneof-changed oneof-fields-joined oneof-fields-split
FILE_SAME_PACKAGE                              ALL                        package-renamed
MESSAGE_SAME_REQUIRED_FIELDS                   ALL                        required-field-added field-label-changed
RESERVED_ENUM_NO_DELETE                        ALL                        reserved-removed
RESERVED_MESSAGE_NO_DELETE                     ALL                        reserved-removed
RPC_SAME_CLIENT_STREAMING                      ALL                        rpc-streaming-changed
RPC_SAME_IDEMPOTENCY_LEVEL                     ALL                        rpc-idempotency-weakened
RPC_SAME_REQUEST_TYPE                          ALL                        rpc-type-changed
RPC_SAME_RESPONSE_TYPE                         ALL                        rpc-type-changed
RPC_SAME_SERVER_STREAMING                      ALL                        rpc-streaming-changed
PACKAGE_ENUM_NO_DELETE                         PACKAGE                    enum-removed enum-renamed
PACKAGE_EXTENSION_NO_DELETE                    PACKAGE                    field-removed
PACKAGE_MESSAGE_NO_DELETE                      PACKAGE                    message-removed message-renamed
PACKAGE_NO_DELETE                              PACKAGE                    package-renamed file-removed
PACKAGE_SERVICE_NO_DELETE                      PACKAGE                    service-removed
ENUM_VALUE_NO_DELETE_UNLESS_NAME_RESERVED      CSR,WIRE_JSON              enum-value-removed
FIELD_NO_DELETE_UNLESS_NAME_RESERVED           CSR,WIRE_JSON              field-removed
FIELD_WIRE_JSON_COMPATIBLE_CARDINALITY         CSR,WIRE_JSON              field-label-changed
FIELD_WIRE_JSON_COMPATIBLE_TYPE                CSR,WIRE_JSON              field-type-changed
ENUM_VALUE_NO_DELETE_UNLESS_NUMBER_RESERVED    CSR,WIRE_JSON,WIRE         enum-value-removed
FIELD_NO_DELETE_UNLESS_NUMBER_RESERVED         CSR,WIRE_JSON,WIRE         field-removed
FIELD_WIRE_COMPATIBLE_CARDINALITY              WIRE                       field-label-changed
FIELD_WIRE_COMPATIBLE_TYPE                     WIRE                       field-type-changed
MESSAGE_SAME_MESSAGE_SET_WIRE_FORMAT           -                          message-set-changed
"""

# One finding of ours can stand for several of buf's. Each of our rules here also reports changes that fail these
# further rules of buf's, so it has to stay on while one of them does. A renamed field gets another JSON name, for
# example, and the deletion of a file is reported as the removal of what the file declared.
_CONTAINER_RULES = ("FILE_NO_DELETE", "PACKAGE_NO_DELETE")
_TYPE_RULES = ("FIELD_SAME_TYPE", "FIELD_WIRE_JSON_COMPATIBLE_TYPE", "FIELD_WIRE_COMPATIBLE_TYPE")
_RPC_TYPE_RULES = ("RPC_SAME_REQUEST_TYPE", "RPC_SAME_RESPONSE_TYPE")
_ALSO_NEEDED_BY = {
    "enum-removed": _CONTAINER_RULES,
    "enum-renamed": _TYPE_RULES,
    "field-removed": ("MESSAGE_SAME_REQUIRED_FIELDS",),
    "field-renamed": ("FIELD_SAME_JSON_NAME",),
    "message-removed": _CONTAINER_RULES,
    "message-renamed": (*_TYPE_RULES, *_RPC_TYPE_RULES),
    "oneof-fields-joined": ("ONEOF_NO_DELETE",),
    "oneof-fields-split": ("ONEOF_NO_DELETE",),
    "package-renamed": (*_TYPE_RULES, *_RPC_TYPE_RULES),
    "service-removed": _CONTAINER_RULES,
}
# buf runs these current rules when a config names a deprecated one.
_REPLACEMENTS = {
    "FIELD_SAME_CTYPE": ("FIELD_SAME_CPP_STRING_TYPE",),
    "FIELD_SAME_LABEL": (
        "FIELD_SAME_CARDINALITY",
        "FIELD_WIRE_JSON_COMPATIBLE_CARDINALITY",
        "FIELD_WIRE_COMPATIBLE_CARDINALITY",
    ),
    "FILE_SAME_JAVA_STRING_CHECK_UTF8": ("FIELD_SAME_JAVA_UTF8_VALIDATION",),
}
# These rules have other categories in older configs. A rule with none does not exist in that version.
_V1: dict[str, tuple[str, ...]] = {
    "EXTENSION_NO_DELETE": (),
    "PACKAGE_EXTENSION_NO_DELETE": (),
    "FIELD_SAME_DEFAULT": (),
}
_OLDER_CATEGORIES = {
    "v1": _V1,
    "v1beta1": {
        **_V1,
        "FILE_SAME_PACKAGE": ("FILE",),
        "FIELD_SAME_CARDINALITY": ("FILE", "PACKAGE", "WIRE_JSON", "WIRE"),
        "FIELD_SAME_TYPE": ("FILE", "PACKAGE", "WIRE_JSON", "WIRE"),
        "FIELD_WIRE_JSON_COMPATIBLE_TYPE": (),
        "FIELD_WIRE_COMPATIBLE_TYPE": (),
    },
}


class BufRule(NamedTuple):
    categories: tuple[str, ...]  # This is empty for a rule that buf has deprecated.
    ours: tuple[str, ...]  # These apigold rules report the same changes. There may be none.


def _row(categories: str, *ours: str) -> BufRule:
    listed = tuple(CATEGORY_LEVELS) if categories == "ALL" else tuple(categories.split(","))
    return BufRule(() if categories == "-" else listed, () if ours == ("-",) else ours)


# This maps each buf rule about a file option to the option's name.
FILE_OPTIONS = {f"FILE_SAME_{option}": option.lower() for option in _FILE_OPTIONS.split()}
BUF_RULES = {name: _row(*cells) for name, *cells in map(str.split, _TABLE.strip().split("\n"))} | {
    name: BufRule(("FILE", "PACKAGE"), ("file-option-changed",)) for name in FILE_OPTIONS
}


def rules_named(names: Iterable[str], version: str) -> set[str]:
    """Return the rules that buf runs for these names of rules and categories, in a config of this version."""
    named = {current for name in names for current in _REPLACEMENTS.get(name, (name,))}
    older = _OLDER_CATEGORIES.get(version, {})
    categories = {name: older.get(name, rule.categories) for name, rule in BUF_RULES.items()}
    return {name for name, its in categories.items() if its and not named.isdisjoint((name, *its))}


def rules_needing(ours: str) -> set[str]:
    """Return buf's rules that would no longer be enforced if this rule of ours were switched off."""
    return {name for name, rule in BUF_RULES.items() if ours in rule.ours} | set(_ALSO_NEEDED_BY.get(ours, ()))
