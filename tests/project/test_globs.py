import pytest

from apigold.project.globs import matches

NAMES = ["a.proto", "a_test.proto", "api/a.proto", "api/v1/a_test.proto", "api/.x/a.proto", "apis/[a].proto"]


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("a.proto", [0]),
        ("api", [2, 3, 4]),
        ("./api/", [2, 3, 4]),
        ("api\\v1", [3]),
        ("*_test.proto", [1, 3]),
        ("api/*.proto", [2]),
        ("api/**/a.proto", [2, 4]),
        ("api/**.proto", [2, 3, 4]),
        ("api**", [2, 3, 4, 5]),
        ("ap**/a.proto", [2, 4]),
        ("api/v**test.proto", [3]),
        ("api?", [5]),
        ("apis/[a].proto", [5]),
        ("[ab].proto", [0]),
        ("!a.proto", []),
        ("**", [0, 1, 2, 3, 4, 5]),
    ],
)
def test_what_a_glob_matches(glob, expected):
    assert [index for index, name in enumerate(NAMES) if matches(name, [glob])] == expected
