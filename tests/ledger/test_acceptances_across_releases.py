"""An accepted break stays accepted between releases, whatever harmless steps come before and after it."""

import pytest
from google.protobuf import descriptor_pb2
from real_validator import validate_descriptor
from support import protoc

LIMIT = """import "google/protobuf/descriptor.proto";
extend google.protobuf.FieldOptions { int32 limit = 50000; } message M { bool a = 1 [(limit) = %d]; }"""
HELD = "message M { N n = 1; } message N { %s a = 1; }"
SETTINGS = """sources = ["schema.binpb"]
options."shop.limit" = "may-grow"
[[overrides]]
symbols = ["shop.N"]
severity."*" = "warning"
[[overrides]]
symbols = ["shop.Text"]
level = "wire"
used-as = ["text"]
"""


def validated(*rules, kind="string"):
    options = ", ".join(f"(buf.validate.field).{rule}" for rule in rules)
    member = f"{kind} a = 1 {f'[{options}]' if options else ''};" if kind else ""
    return f'import "buf/validate/validate.proto"; message M {{ {member} }}'


def longest(length):
    return validated(f"string.max_len = {length}")


# After the first, each version is updated plainly, accepted for a reason, or put in the goldens unjudged.
PLAIN, UNJUDGED = None, ""
CHAINS = {
    "loosened after": [longest(9), (longest(5), "agreed"), (longest(7), PLAIN)],
    "loosened before": [longest(9), (longest(12), PLAIN), (longest(5), "agreed")],
    "respelled": [validated("int32.gte = 0", kind="int32"), (validated("int32.gt = 0", kind="int32"), "agreed"), (validated("int32.gte = 1", kind="int32"), PLAIN)],
    "added, then required": [validated(kind=""), (longest(9), PLAIN), (validated("string.max_len = 9", "required = true"), "agreed")],
    "an own option": [LIMIT % 9, (LIMIT % 5, "agreed"), (LIMIT % 7, PLAIN)],
    "held by a stable type": [HELD % "int64", (HELD % "int32", "one"), (HELD % "sint32", "two")],
    "renamed twice in text": ["message Text { bool a = 1; }", ("message Text { bool b = 1; }", "one"), ("message Text { bool c = 1; }", "two")],
    "tightened unjudged after": [longest(9), (longest(5), "agreed"), (longest(7), PLAIN), (longest(6), UNJUDGED)],
    "tightened unjudged before": [longest(9), (longest(6), UNJUDGED), (longest(5), "agreed")],
    "required again unjudged": [validated(kind=""), (validated("required = true"), "agreed"), (validated(), PLAIN), (validated("required = true"), UNJUDGED)],
}  # fmt: skip


@pytest.mark.parametrize("name", CHAINS)
def test_chain(project, name):
    def write(text):
        project.schema("proto", text)
        protoc("proto", "--descriptor_set_in=library.binpb", "--include_imports", "-oschema.binpb", "schema.proto")

    first, *later = CHAINS[name]
    project.write("library.binpb", descriptor_pb2.FileDescriptorSet(file=[validate_descriptor()]).SerializeToString())
    project.write("apigold.toml", SETTINGS)
    project.git("init", "-qb", "main")
    write(first)
    project.run("--update").expect(0)
    project.git("tag", "v0", project.commit())
    for text, reason in later:
        write(text)
        if reason == UNJUDGED:
            project.run("--update", "--accept", "dropped").expect(0)
            project.git("clean", "-fdq", "goldens/ledger")
            if project.git("ls-files", "goldens/ledger"):
                project.git("checkout", "goldens/ledger")
        else:
            project.run("--update", *(["--accept", reason] if reason else [])).expect(0)
        project.commit()
    reasons = [reason for _, reason in later]
    for command in (["diff", "git:v0", "git:HEAD"], ["--against", "v0"]):
        if UNJUDGED in reasons:
            project.run(*command).expect(1, "validation-tightened")
        else:
            project.run(*command).expect(0, "; ".join(filter(None, reasons)))


def test_a_nanopb_limit_that_is_raised_and_then_lowered(branch):
    for size, flags in ((16, ["--accept", "first"]), (32, []), (8, ["--accept", "less memory"])):
        branch.write("proto/shop/order.options", f"shop.Order.note max_size:{size}")
        branch.run("--update", *flags).expect(0)
        branch.git("tag", f"v{size}", branch.commit())
    branch.run("diff", "git:v16", "git:v8").expect(0, "less memory")
