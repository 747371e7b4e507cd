"""buf's breaking rules, with their categories, and the rules of ours that do its work."""

from typing import NamedTuple

CATEGORY_LEVELS = {"WIRE": "wire", "WIRE_JSON": "json", "CSR": "source", "PACKAGE": "source", "FILE": "source"}

_FILE_OPTIONS = (
    "CC_ENABLE_ARENAS CC_GENERIC_SERVICES CSHARP_NAMESPACE GO_PACKAGE JAVA_GENERIC_SERVICES JAVA_MULTIPLE_FILES "
    "JAVA_OUTER_CLASSNAME JAVA_PACKAGE OBJC_CLASS_PREFIX OPTIMIZE_FOR PHP_CLASS_PREFIX "
    "PHP_METADATA_NAMESPACE PHP_NAMESPACE PY_GENERIC_SERVICES RUBY_PACKAGE SWIFT_PREFIX"
)
# A row has buf's rule, the categories that hold it, and ours.
_TABLE = """
EXTENSION_NO_DELETE                            FILE                       field-removed
SERVICE_NO_DELETE                              FILE                       service-removed
ENUM_NO_DELETE                                 CSR,FILE                   enum-removed enum-renamed
FILE_NO_DELETE                                 CSR,FILE                   file-removed file-moved
MESSAGE_NO_DELETE                              CSR,FILE                   message-removed message-renamed type-moved
ENUM_SAME_TYPE                                 FILE,PACKAGE               enum-openness-changed
FIELD_SAME_CARDINALITY                         FILE,PACKAGE               field-label-changed
FIELD_SAME_LABEL                               -                          field-label-changed
FIELD_SAME_CPP_STRING_TYPE                     FILE,PACKAGE               generated-code-changed
FIELD_SAME_CTYPE                               -                          generated-code-changed
FIELD_SAME_JAVA_UTF8_VALIDATION                FILE,PACKAGE               field-utf8-validation-changed
FILE_SAME_JAVA_STRING_CHECK_UTF8               -                          field-utf8-validation-changed
FIELD_SAME_JSTYPE                              FILE,PACKAGE               generated-code-changed
FIELD_SAME_UTF8_VALIDATION                     FILE,PACKAGE               field-utf8-validation-changed
RPC_NO_DELETE                                  FILE,PACKAGE               rpc-removed
ENUM_VALUE_NO_DELETE                           CSR,FILE,PACKAGE           enum-value-removed enum-value-retired
EXTENSION_MESSAGE_NO_DELETE                    CSR,FILE,PACKAGE           extension-range-removed
FIELD_NO_DELETE                                CSR,FILE,PACKAGE           field-removed field-retired
FIELD_SAME_TYPE                                CSR,FILE,PACKAGE           field-type-changed
FILE_SAME_SYNTAX                               CSR,FILE,PACKAGE           -
MESSAGE_NO_REMOVE_STANDARD_DESCRIPTOR_ACCESSOR CSR,FILE,PACKAGE           generated-code-changed
ONEOF_NO_DELETE                                CSR,FILE,PACKAGE           oneof-changed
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


class BufRule(NamedTuple):
    categories: tuple[str, ...]  # Empty for a deprecated one.
    ours: tuple[str, ...]  # Empty if we have none.


def _row(categories: str, *ours: str) -> BufRule:
    listed = tuple(CATEGORY_LEVELS) if categories == "ALL" else tuple(categories.split(","))
    return BufRule(() if categories == "-" else listed, () if ours == ("-",) else ours)


BUF_RULES = {name: _row(*cells) for name, *cells in map(str.split, _TABLE.strip().split("\n"))} | {
    f"FILE_SAME_{option}": BufRule(("FILE", "PACKAGE"), ("file-option-changed",)) for option in _FILE_OPTIONS.split()
}
