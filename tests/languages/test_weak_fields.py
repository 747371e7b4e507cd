"""protoc 35's C++ generator aborts on a file that has a weak field."""

import pytest

WEAK = "message M { M a = 1 [weak = true]; }"


@pytest.mark.parametrize("before", ["message M { M a = 1; }", "message M {}", ""])
def test_a_newly_weak_field_breaks_only_cpp(project, before):
    found = project.diff(f"message Kept {{}} {before}", f"message Kept {{}} {WEAK}")
    assert [(each["symbol"][-3:], each["languages"]) for each in found if each["severity"] == "error"] == [
        ("M.a", ["cpp"])
    ]


def test_a_field_that_was_weak_before_passes(project):
    found = project.diff(WEAK, "message M { M a = 1 [weak = true]; M b = 2 [weak = false]; }")
    assert [each["severity"] for each in found] == ["info"]
