"""Reading one record with protobuf's own parsers, as strict as they are by default."""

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
# By the parsers' own words for them.
_KINDS = {
    MISSING_REQUIRED: MISSING_REQUIRED,
    "Failed to load JSON": "not JSON",
    "has no field named": "a field that the message lacks",
    "bad UTF-8": "a string that is not UTF-8",
    "Error parsing message": "malformed bytes",
}


class UnreadableRecordError(Exception):
    """Its text is the parser's, which may quote the record."""

    @property
    def without_values(self) -> str:
        """The kind of fault, and its line in a text file."""
        kind = next((kind for words, kind in _KINDS.items() if words in str(self)), "a bad value, or bad syntax")
        line = self.__cause__.GetLine() if isinstance(self.__cause__, text_format.ParseError) else None
        return f"line {line}: {kind}" if line else kind


def parse(record: Any, encoding: Encoding, full_name: str, runtime: Runtime) -> RuntimeMessage:
    message = runtime.class_of(full_name)()
    pool: Any = runtime
    try:
        if encoding == "wire":
            message.ParseFromString(record)
        elif encoding == "json":
            json_format.Parse(record, message, descriptor_pool=pool)
        else:
            text_format.Parse(record, message, descriptor_pool=pool)
    except _FAILURES as error:
        raise UnreadableRecordError(" ".join(str(error).split())) from error
    return message


class Spelling:
    """Writes a part of a record as the record has it: a field may go by either name, an enum value by its number."""

    def __init__(self, record: Any, encoding: Encoding) -> None:
        self.encoding = encoding
        self._words = set() if encoding == "wire" else set(re.findall(r"\w+", record))

    def write(self, part: RuntimeMessage, field_name: str, value: EnumValue | None, runtime: Runtime) -> Any:
        """The part has one field set, to the enum `value` if there is one."""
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
