"""Other schemas and programs rely on where a custom option may be set, and on reading it at run time."""

import pytest

SCHEMA = """import "google/protobuf/descriptor.proto";
message Storage { string column = 1 [%s]; }
extend google.protobuf.FieldOptions { Storage storage = 50000 [%s]; }"""
PLAIN, FIELD, FILE = "deprecated = false", "targets = TARGET_TYPE_FIELD", "targets = TARGET_TYPE_FILE"


@pytest.mark.parametrize(
    ("was", "now", "fails_for_member", "fails_for_extension"),
    [
        (PLAIN, "retention = RETENTION_SOURCE", True, True),
        (PLAIN, "retention = RETENTION_RUNTIME", False, False),
        ("retention = RETENTION_SOURCE", PLAIN, False, False),
        (PLAIN, FILE, True, True),
        (PLAIN, FIELD, True, False),
        (f"{FIELD}, {FILE}", FILE, True, True),
        (FIELD, f"{FIELD}, {FILE}", False, False),
        (FIELD, PLAIN, False, False),
    ],
)
def test_only_a_narrower_definition_fails(project, was, now, fails_for_member, fails_for_extension):
    findings = project.diff(SCHEMA % (was, was), SCHEMA % (now, now))
    failed = {each["symbol"]: each["rule"] for each in findings if each["severity"] == "error"}
    expected = ["shop.Storage.column"] * fails_for_member + ["shop.storage"] * fails_for_extension
    assert failed == dict.fromkeys(expected, "option-definition-narrowed")
