"""Parses one record with protobuf's own parsers, at their default strictness."""

import re
from typing import Any

from google.protobuf import json_format, text_format
from google.protobuf.message import DecodeError
from google.protobuf.message import Message as RuntimeMessage

from apigold.data.reading.runtime import Runtime
from apigold.files.data_formats import Encoding
from apigold.schema.model import EnumValue

# On odd input the JSON and text parsers let Python's own errors through.
_FAILURES = (DecodeError, json_format.Error, text_format.Error, ValueError, TypeError, AttributeError, RecursionError)

MISSING_REQUIRED = "a required field is missing"
# This maps a phrase in a parser's error to a description that quotes no stored value.
_KINDS = {
    MISSING_REQUIRED: MISSING_REQUIRED,
    "Failed to load JSON": "not JSON",
    "has no field named": "a field that the message lacks",
    "bad UTF-8": "a string that is not UTF-8",
    "Error parsing message": "malformed bytes",
}


class UnreadableRecordError(Exception):
    """A parser refused a record. The error's text is the parser's own, and may quote private values."""

    @property
    def without_values(self) -> str:
        """Describe the fault without quoting the record: its kind, and its line in a text file."""
        kind = next((kind for words, kind in _KINDS.items() if words in str(self)), "a bad value, or bad syntax")
        line = self.__cause__.GetLine() if isinstance(self.__cause__, text_format.ParseError) else None
        return f"line {line}: {kind}" if line else kind


class _TextParser(text_format._Parser):
    """Extends Python's text parser to skip a field whose name its message reserves, as protoc's parser does."""

    def __init__(self, runtime: Runtime, skipped: list[int]) -> None:
        super().__init__(descriptor_pool=runtime)  # type: ignore[arg-type]
        self._schema, self._skipped, self._fields_read = runtime.schema, skipped, 0

    def _MergeField(self, tokenizer: Any, message: Any) -> None:
        self._fields_read += 1
        descriptor = message.DESCRIPTOR
        declared = None if tokenizer.token in descriptor.fields_by_name else self._schema.message(descriptor.full_name)
        self.allow_unknown_field = bool(declared and tokenizer.token in declared.reserved_names)
        if self.allow_unknown_field:
            self._skipped.append(self._fields_read)
        super()._MergeField(tokenizer, message)  # type: ignore[misc]

    def _SkipFieldValue(self, tokenizer: Any) -> None:
        """Skip one value of a reserved name. protobuf 5.26 does not expect a message in a list, as in `a: [{}]`."""
        if tokenizer.token in ("{", "<"):
            self._SkipFieldMessage(tokenizer, "")  # type: ignore[attr-defined]
        else:
            super()._SkipFieldValue(tokenizer)  # type: ignore[misc]


def parse(
    record: Any, encoding: Encoding, full_name: str, runtime: Runtime, skipped: list[int] | None = None
) -> RuntimeMessage:
    """Parse a record. Given a list `skipped`, pass over reserved names in text, and add their positions to the list."""
    message = runtime.class_of(full_name)()
    pool: Any = runtime
    try:
        if encoding == "wire":
            message.ParseFromString(record)
        elif encoding == "json":
            json_format.Parse(record, message, descriptor_pool=pool)
        elif skipped is None:
            text_format.Parse(record, message, descriptor_pool=pool)
        else:
            _TextParser(runtime, skipped).ParseLines(record.split("\n"), message)
    except _FAILURES as error:
        raise UnreadableRecordError(" ".join(str(error).split())) from error
    return message


class RecordStyle:
    """Writes part of a record as the record does: a field under the same name, an enum value by name or by number."""

    def __init__(self, record: Any, encoding: Encoding) -> None:
        self.encoding = encoding
        self._words = set() if encoding == "wire" else set(re.findall(r"\w+", record))

    def write(self, part: RuntimeMessage, field_name: str, value: EnumValue | None, runtime: Runtime) -> Any:
        """Encode `part`, which has exactly one field set. `value` is that field's enum value, if it has one."""
        if self.encoding == "wire":
            return part.SerializePartialToString()
        pool: Any = runtime
        try:
            if self.encoding == "text":
                written = text_format.MessageToString(part, descriptor_pool=pool)
            else:
                by_name = field_name in self._words
                written = json_format.MessageToJson(part, preserving_proto_field_name=by_name, descriptor_pool=pool)
        except _FAILURES as error:
            raise UnreadableRecordError(str(error)) from error
        if value and value.name not in self._words:
            return re.sub(rf'"?\b{value.name}\b"?', str(value.number), written)
        return written
