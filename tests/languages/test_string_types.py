"""A `ctype` that protoc does not support makes a field's C++ accessors private."""

import pytest
from support import EDITION_2023, PROTO2


@pytest.mark.parametrize("ctype", ["STRING_PIECE", "CORD"])
@pytest.mark.parametrize(
    "schema",
    [
        "message M { string a = 1%s; }",
        "message M { bytes a = 1%s; }",
        "message M { repeated bytes a = 1%s; }",
        "message M { oneof o { string a = 1%s; } }",
        EDITION_2023 + "message M { string a = 1%s; }",
    ],
)
def test_a_new_ctype_breaks_only_cpp(project, schema, ctype):
    found = project.diff(schema % "", schema % f" [ctype = {ctype}]")
    assert [(each["severity"], each["languages"]) for each in found] == [("error", ["cpp"])]


@pytest.mark.parametrize(
    ("schema", "before", "after"),
    [
        ("message M { string a = 1%s; }", " [ctype = STRING_PIECE]", ""),
        (PROTO2 + "message M { extensions 1; } extend M { optional string a = 1%s; }", "", " [ctype = STRING_PIECE]"),
    ],
)
def test_a_ctype_that_hides_no_accessor_passes(project, schema, before, after):
    assert all(each["severity"] != "error" for each in project.diff(schema % before, schema % after))
