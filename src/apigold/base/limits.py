"""The size limits above which apigold refuses its input. docs/formats.md lists them."""

from apigold.base.errors import ApigoldError

MIB = 1 << 20
TEXT_FILE_BYTES = 32 * MIB
DESCRIPTOR_SET_BYTES = 256 * MIB
ARCHIVE_EXPANDED_BYTES = 1024 * MIB
RECORD_BYTES = 64 * MIB
STAGED_DATA_BYTES = 256 * MIB
ARCHIVE_NESTING = 3
NESTING = 100
TOO_DEEP = f"nested deeper than the limit of {NESTING}"
FILE_NAME_BYTES = 255
YAML_ALIAS_BYTES = 1 * MIB
NANOPB_PATTERN_CHARACTERS = 1000
GRADLE_STATEMENTS = 100_000

# A value that a build file computes counts as unknown if it is longer than this.
BUILD_VALUE_CHARACTERS = 10_000

# A validation rule past one of these limits is not refused. It is compared as text, so any edit to it is a break.
PATTERN_CHARACTERS = 100_000
CEL_TOKENS = 20_000
CEL_CLAUSES = 200


def check_size(label: str, size: int, limit: int) -> None:
    """Raise an error that names `label` if the size in bytes is over the limit."""
    if size > limit:
        raise ApigoldError(f"{label}: too large: over the limit of {limit // MIB} MiB")
