"""Compiles both sides of an edit with protovalidate's rules, so that the real validator can judge records."""

import protovalidate
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from protovalidate._gen.buf.validate import validate_pb
from support import protoc

HEAD = """import "buf/validate/validate.proto";
import "google/protobuf/duration.proto";
import "google/protobuf/timestamp.proto";
enum State { NEW = 0; PAID = 1; SENT = 2; }
"""


def validate_descriptor():
    return descriptor_pb2.FileDescriptorProto.FromString(validate_pb.desc().proto.to_binary())


def compiled(project, side, body):
    """The descriptor set `side.binpb`, and a function that gives its message classes."""
    library = descriptor_pb2.FileDescriptorSet(file=[validate_descriptor()])
    project.write("library.binpb", library.SerializeToString())
    project.schema(side, HEAD + body)
    flags = ("--descriptor_set_in=library.binpb", "--include_imports", f"-o{side}.binpb")
    protoc(side, *flags, "schema.proto")
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString((project / f"{side}.binpb").read_bytes()).file:
        pool.Add(file)
    return lambda name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


class Edit:
    def __init__(self, project, before, after):
        self.classes = compiled(project, "old", before), compiled(project, "new", after)
        self.validators = protovalidate.Validator(), protovalidate.Validator()
        found = project.findings("diff", "old.binpb", "new.binpb")
        self.errors = [finding for finding in found if finding["severity"] == "error"]

    def is_newly_refused(self, name, data):
        old, new = (
            not validator.collect_violations(classes(name).FromString(data))
            for classes, validator in zip(self.classes, self.validators, strict=True)
        )
        return old and not new

    def check_witness(self, finding, context=""):
        witness = finding["witness"]
        data, old_class = bytes.fromhex(witness["data"]), self.classes[0](witness["type"])
        assert self.is_newly_refused(witness["type"], data), (context, witness)
        written = text_format.Parse(witness["written"], old_class())
        assert str(written) == str(old_class.FromString(data)), (context, witness)
