"""Extracts the descriptor from a generated Java class, without a JVM.

protoc embeds it as an array of strings with one byte in each character. The array is read from the code that fills it,
because shading may reorder the constant pool, and equal parts share one entry there.
"""

import re
import struct

from apigold.base.errors import ApigoldError
from apigold.loading.readers.found_file import FoundFile, parse_descriptor

SUFFIX = ".class"

_BUILDER = b"internalBuildGeneratedFileFrom"
_UTF8, _LONG, _DOUBLE, _CLASS, _STRING = 1, 5, 6, 7, 8
_ENTRY_SIZES = {3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4, 19: 2, 20: 2}
# Matches the bytecode that stores one string in an array: dup, push the index, ldc or ldc_w, aastore.
_STORE = rb"\x59(?:[\x03-\x08]|\x10.|\x11..)(?:\x12(.)|\x13(..))\x53"
# Matches the bytecode that creates an array (anewarray) and fills it with strings.
_ARRAY = re.compile(rb"\xbd..((?:%b)+)" % _STORE, re.DOTALL)
_MAX_DESCRIPTOR_BYTES = 64 << 20


def read_class(data: bytes, label: str) -> list[FoundFile]:
    if _BUILDER not in data:
        return []
    try:
        texts, references, end = _constant_pool(data)
        own_name = texts[references[struct.unpack_from(">H", data, end + 2)[0]]]
        for array in _ARRAY.finditer(data, end):
            loads = [int.from_bytes(short or wide) for short, wide in re.findall(_STORE, array[1], re.DOTALL)]
            parts = [texts[references[index]] for index in loads if index in references]
            # A descriptor starts with a newline byte, the tag of its `name`. The arrays of field names never do.
            if len(parts) == len(loads) and parts[0].startswith(b"\n"):
                if sum(map(len, parts)) > _MAX_DESCRIPTOR_BYTES:
                    raise ValueError("its descriptor is too large")
                return [parse_descriptor(b"".join(parts).replace(b"\xc0\x80", b"\0").decode().encode("latin-1"), label)]
    except (struct.error, LookupError, ValueError) as error:
        raise ApigoldError(f"{label}: the class file is damaged: {error}") from error
    if b"Descriptors$" in own_name:  # This class of protobuf's runtime defines the builder method, and has no schema.
        return []
    raise ApigoldError(f"{label}: builds a descriptor in a way that apigold cannot read")


def _constant_pool(data: bytes) -> tuple[dict[int, bytes], dict[int, int], int]:
    """Return the pool's UTF-8 entries, the entry that each class or string entry points to, and its end."""
    if not data.startswith(b"\xca\xfe\xba\xbe"):
        raise ValueError("wrong magic number")
    (count,) = struct.unpack_from(">H", data, 8)
    texts, references = {}, {}
    index, offset = 1, 10
    while index < count:
        tag, first = struct.unpack_from(">BH", data, offset)
        if tag == _UTF8:
            texts[index] = data[offset + 3 : offset + 3 + first]
        elif tag in (_CLASS, _STRING):
            references[index] = first
        offset += 1 + (2 + first if tag == _UTF8 else _ENTRY_SIZES[tag])
        index += 2 if tag in (_LONG, _DOUBLE) else 1
    return texts, references, offset
