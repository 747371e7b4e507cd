"""Enum values that are renumbered while they change their prefix do not pass for renames."""

import pytest


def errors_at_wire(project, before, after):
    found = project.diff(f"enum E {{ {before} }}", f"enum E {{ {after} }}", "--level", "wire")
    return [finding for finding in found if finding["severity"] == "error"]


@pytest.mark.parametrize(
    ("before", "after", "fix"),
    [
        pytest.param(
            "Z = 0; A = 1; B = 2;",
            "E_Z = 0; E_B = 1; E_A = 2;",
            "put E_B back on number 2; put E_A back on number 1",
            id="gained, and swapped",
        ),
        pytest.param(
            "A = 0; B = 1;",
            "E_UNSPECIFIED = 0; E_A = 1; E_B = 2;",
            "give E_UNSPECIFIED the free number 3, and declare E_A first; "
            "put E_A back on number 0, and put E_B back on number 1",
            id="gained, behind a new zero",
        ),
        pytest.param(
            "OLD_Z = 0; OLD_A = 1; OLD_B = 2; reserved 3;",
            "NEW_Z = 0; NEW_B = 1; reserved 2, 3; reserved 'OLD_B';",
            "put NEW_B back on number 2, and drop the reservation of 2, and restore `OLD_A = 1;`",
            id="replaced, and closed up",
        ),
    ],
)
def test_a_renumbering_under_another_prefix_fails_at_wire(project, before, after, fix):
    errors = errors_at_wire(project, before, after)
    assert {finding["rule"] for finding in errors} == {"enum-value-number-reused"}
    assert [finding["fix"] for finding in errors if finding["is_cause"]] == [fix]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param("E_Z = 0; E_A = 1;", "Z = 0; A = 1; B = 2;", id="lost, on the same numbers"),
        pytest.param("Z = 0; ERROR = 1;", "Z = 0; FAILURE = 1; FATAL_ERROR = 2;", id="one name ends like another"),
    ],
)
def test_a_mere_rename_passes_at_wire(project, before, after):
    assert not errors_at_wire(project, before, after)
