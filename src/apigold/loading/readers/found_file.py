"""A file descriptor as a reader found it, before it is validated."""

from typing import NamedTuple

from google.protobuf import descriptor_pb2 as pb
from google.protobuf.message import DecodeError

from apigold.base.errors import ApigoldError


class FoundFile(NamedTuple):
    """A file descriptor and where it was found. `is_import` marks a dependency, which gets no goldens."""

    descriptor: pb.FileDescriptorProto
    origin: str
    is_import: bool = False


def parse_descriptor(data: bytes, origin: str) -> FoundFile:
    try:
        return FoundFile(pb.FileDescriptorProto.FromString(data), origin)
    except (DecodeError, UnicodeDecodeError) as error:
        raise ApigoldError(f"{origin}: the embedded descriptor is damaged: {error}") from error
