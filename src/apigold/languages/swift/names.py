"""How protoc-gen-swift spells a schema's names. Backticks around keywords rename nothing, so they are left out."""

import re
from functools import lru_cache

from apigold.base.text_tree import scalar
from apigold.languages.words import upper_first, without_enum_prefix
from apigold.schema.model import File

_ACRONYMS = ("id", "url", "http", "https")
_RESERVED_ANYWHERE = {"debugDescription", "description", "dynamicType", "hashValue", "init", "self"}
_RESERVED_CASES = _RESERVED_ANYWHERE | {"allCases", "rawValue"}
_RESERVED_PROPERTIES = _RESERVED_ANYWHERE | {"isInitialized", "unknownFields"}
_RESERVED_TYPES = _RESERVED_PROPERTIES.union(
    """Any Bool Data Double Extensions Float Int Int32 Int64 Protocol Self String SwiftProtobuf Type UInt UInt32 UInt64
    as associatedtype break case catch class continue decodeMessage default defer deinit do else enum extension
    fallthrough false fileprivate for func guard if import in inout internal is let nil open operator private
    protoMessageName protocol public repeat rethrows return static struct subscript super switch throw throws traverse
    true try typealias var where while""".split()  # noqa: SIM905
)


def type_prefix(file: File) -> str:
    """Return the prefix of the file's top-level names: its `swift_prefix`, or `Shop_V1_` for the package `shop.v1`."""
    parts = ["".join(map(upper_first, part.split("_"))) for part in file.package.split(".")]
    return scalar(file.options, "swift_prefix", "_".join(parts) + "_" if file.package else "")


def type_name(name: str, kind: str) -> str:
    """Append `kind` (`Message` or `Enum`) to a reserved name, and likewise to its result, such as `TypeMessage`."""
    if name.endswith(kind):
        return type_name(name.removesuffix(kind), kind) + kind
    return name + kind if name in _RESERVED_TYPES else name


@lru_cache(maxsize=1 << 14)
def camel_case(name: str, starts_upper: bool = False) -> str:
    """Convert to camel case. Underscores, digits and capitals start words, and `user_id` gives `userID`."""
    text = ""
    for word in re.findall(r"[A-Z]+[a-z]*|[a-z]+|[0-9]+|(?<=_)_", name):
        word = word.lower()
        if text or starts_upper:
            word = word.upper() if word in _ACRONYMS else upper_first(word)
        text += f"_{word}" if not text and word.isdigit() else word
    return text + "_" * name.endswith("_")


def property_name(name: str, verb: str = "") -> str:
    """Return a field's property, or with a verb its `has` or `clear` member. One that could clash ends in `_p`."""
    plain = camel_case(name)
    text = verb + camel_case(name, starts_upper=True) if verb else plain
    return f"{text}_p" if plain in _RESERVED_PROPERTIES or re.match(r"(has|clear)[A-Z]", plain) else text


def case_name(value: str, enum: str) -> str:
    """Return an enum value's case. The value loses the enum's name as a prefix, unless a digit would then lead."""
    rest = without_enum_prefix(value, enum)
    text = camel_case(value if rest[0].isdigit() else rest)
    return f"{text}_" if text in _RESERVED_CASES else text
