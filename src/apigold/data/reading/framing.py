"""Cutting a file into records. They come in batches of a bounded size, so memory does not grow with the file."""

import gzip
import io
import json
import struct
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from apigold.base import limits
from apigold.base.errors import ApigoldError
from apigold.data.reading.files import DataFile, gzip_fault
from apigold.files import text

# Bytes in the binary formats, and strings in the others.
Batch = list[Any]
# Appends the whole records at the start of a buffer to a batch. Returns the bytes used, and the bytes that it lacks.
_Cutter = Callable[[bytes, Batch], tuple[int, int]]

_CHUNK_BYTES = 1 << 16
_TFRECORD_HEADER, _TFRECORD_FOOTER = struct.Struct("<QI"), struct.Struct("<I")
_LONGEST_VARINT = 10


class _FramingError(Exception):
    """`ahead` is how many whole records lie between the last batch and the fault."""

    def __init__(self, cause: str, ahead: int = 0) -> None:
        super().__init__(cause)
        self.ahead = ahead


def batches(file: DataFile) -> Iterator[tuple[int, Batch]]:
    """Each with the index of its first record."""
    index = 0
    with file.opened() as stream:
        try:
            for batch in _READERS[file.format](stream):
                yield index, batch
                index += len(batch)
        except _FramingError as error:
            raise ApigoldError(f"{file.label}: record {index + error.ahead}: {error}") from error
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ApigoldError(f"{file.label}: record {index}: {gzip_fault(error)}") from error


def _check_size(size: int, ahead: int = 0) -> None:
    if size > limits.RECORD_BYTES:
        raise _FramingError(f"too large: over the limit of {limits.RECORD_BYTES // limits.MIB} MiB", ahead)


def _whole(stream: io.BufferedIOBase) -> bytes:
    content = stream.read(limits.RECORD_BYTES + 1)
    _check_size(len(content))
    return content


def _binary(stream: io.BufferedIOBase) -> Iterator[Batch]:
    yield [_whole(stream)]


def _text(stream: io.BufferedIOBase) -> Iterator[Batch]:
    yield [text.decode(_whole(stream))]


def _json(stream: io.BufferedIOBase) -> Iterator[Batch]:
    """One object, or an array of them."""
    content = text.decode(_whole(stream))
    try:
        document = json.loads(content)
    except json.JSONDecodeError as error:
        raise _FramingError(f"not JSON: {error.msg}, at line {error.lineno}") from error
    except (RecursionError, ValueError) as error:
        raise _FramingError("nested too deeply, or has a number that is too long") from error
    if isinstance(document, list) and all(isinstance(item, dict) for item in document):
        yield from ([json.dumps(item)] for item in document)
    else:
        yield [content]


def _json_lines(stream: io.BufferedIOBase) -> Iterator[Batch]:
    buffered = io.BufferedReader(stream)
    codec = json.detect_encoding(buffered.peek(4)[:4])
    lines = io.TextIOWrapper(buffered, codec, "surrogateescape" if codec.startswith("utf-8") else "replace")
    batch: Batch = []
    size = 0
    while line := lines.readline(limits.RECORD_BYTES + 1):
        _check_size(len(line), len(batch))
        if record := line.lstrip("\ufeff").strip():  # Files that were joined have a byte order mark each.
            batch.append(record)
            size += len(record)
        if size > _CHUNK_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _framed(cut: _Cutter, stream: io.BufferedIOBase) -> Iterator[Batch]:
    rest, lacking = b"", 0
    # `read1` hands over what precedes a fault in a gzip stream, so that the error names the right record.
    while chunk := stream.read(lacking) if lacking > _CHUNK_BYTES else stream.read1(_CHUNK_BYTES):
        buffer = rest + chunk
        batch: Batch = []
        used, lacking = cut(buffer, batch)
        rest = buffer[used:]
        if batch:
            yield batch
    if rest:
        raise _FramingError("truncated: the file ends inside it")


def _cut_delimited(buffer: bytes, batch: Batch) -> tuple[int, int]:
    """Each record follows its length, as a varint."""
    position, size = 0, len(buffer)
    while position < size:
        length, start = buffer[position], position + 1
        if length > 0x7F:
            length &= 0x7F
            while True:
                if start == size:
                    return position, 1
                if start - position == _LONGEST_VARINT:
                    raise _FramingError("its length is no varint", len(batch))
                length |= (buffer[start] & 0x7F) << 7 * (start - position)
                start += 1
                if buffer[start - 1] <= 0x7F:
                    break
        end = start + length
        if end > size:
            _check_size(length, len(batch))
            return position, end - size
        batch.append(buffer[start:end])
        position = end
    return position, 0


def _tfrecord(stream: io.BufferedIOBase) -> Iterator[Batch]:
    """Each record is its length, the length's checksum, its data, and the data's checksum."""
    from google_crc32c import value as crc32c

    def checksum(data: bytes) -> int:
        crc: int = crc32c(data)
        return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF

    def cut(buffer: bytes, batch: Batch) -> tuple[int, int]:
        position, size = 0, len(buffer)
        lengths: dict[bytes, int] = {}  # By header. Many records have the same, and it is verified once.
        while (start := position + _TFRECORD_HEADER.size) <= size:
            header = buffer[position:start]
            length = lengths.get(header)
            if length is None:
                length, stated = _TFRECORD_HEADER.unpack(header)
                if stated != checksum(header[:8]):
                    raise _FramingError("its length has a bad checksum; is this a TFRecord file?", len(batch))
                _check_size(length, len(batch))
                lengths[header] = length
            end = start + length
            if end + 4 > size:
                return position, end + 4 - size
            record = buffer[start:end]
            if _TFRECORD_FOOTER.unpack_from(buffer, end)[0] != checksum(record):
                raise _FramingError("its data has a bad checksum", len(batch))
            batch.append(record)
            position = end + 4
        return position, 0

    return _framed(cut, stream)


_READERS: dict[str, Callable[[io.BufferedIOBase], Iterator[Batch]]] = {
    "binary": _binary,
    "delimited": partial(_framed, _cut_delimited),
    "tfrecord": _tfrecord,
    "json": _json,
    "jsonl": _json_lines,
    "text": _text,
}
