"""Builds the descriptor pool that is needed to read a schema's custom options."""

import importlib
from collections.abc import Iterable, Mapping

from google.protobuf import descriptor_pb2 as pb
from google.protobuf import descriptor_pool, message_factory

from apigold.base.errors import ApigoldError

_DESCRIPTOR_PROTO = "google/protobuf/descriptor.proto"
_WELL_KNOWN = "any api descriptor duration empty field_mask source_context struct timestamp type wrappers"


def well_known_descriptors() -> dict[str, pb.FileDescriptorProto]:
    """Return the protobuf runtime's own files of the well-known types, by import name."""
    files = (importlib.import_module(f"google.protobuf.{name}_pb2").DESCRIPTOR for name in _WELL_KNOWN.split())
    return {file.name: pb.FileDescriptorProto.FromString(file.serialized_pb) for file in files}


def pool_with_options(
    files: Mapping[str, pb.FileDescriptorProto], defining: Iterable[str], descriptor_proto: bytes
) -> descriptor_pool.DescriptorPool:
    """Return a pool of the `defining` files and their imports, skipping any file that has a missing import."""
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(descriptor_proto)
    added = {_DESCRIPTOR_PROTO: True}

    def add(name: str) -> bool:
        if name not in added:
            added[name] = False
            if name in files and all(map(add, files[name].dependency)):
                try:
                    pool.AddSerializedFile(files[name].SerializeToString())
                except Exception as error:  # The upb and pure-Python runtimes raise different exceptions.
                    raise ApigoldError(f"{name}: the protobuf runtime refuses this file: {error}") from error
                added[name] = True
        return added[name]

    message_factory.GetMessageClassesForFiles([name for name in defining if add(name)], pool)
    return pool
