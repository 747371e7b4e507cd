"""A validation rule that `[options]` takes over damages no stored record."""

import pytest

VALIDATE = """// file: buf/validate/validate.proto
syntax = "proto2"; package buf.validate; import "google/protobuf/descriptor.proto";
message StringRules { optional uint64 min_len = 2; optional uint64 max_len = 3; }
message FieldRules { optional StringRules string = 14; }
extend google.protobuf.FieldOptions { optional FieldRules field = 1159; }
// file: tag.proto
import "buf/validate/validate.proto";
message Tag { string text = 1 [(buf.validate.field).string = {%s}]; }"""
CONFIG = """sources = ["proto"]
severity.validation-tightened = "warning"
options."buf.validate.field.string.max_len" = "free"
data = [{ message = "shop.Tag", files = ["tags.jsonl"] }]
"""


@pytest.mark.parametrize(("text", "damaged"), [("too long for it", 0), ("ab", 1)])
def test_only_the_rules_that_still_count_damage_a_record(project, text, damaged):
    project.write("apigold.toml", CONFIG)
    project.write("tags.jsonl", f'{{"text": "{text}"}}\n')
    project.schema("proto", VALIDATE % "min_len: 1, max_len: 50")
    project.run("--update").expect(0)
    project.schema("proto", VALIDATE % "min_len: 3, max_len: 4")
    (finding,) = [each for each in project.findings() if each["rule"] == "validation-tightened"]
    assert (finding["records"]["damaged"], finding["severity"]) == (damaged, "error" if damaged else "warning")
