"""The ledger stores DeepDiff's account of an edited list, so another version of DeepDiff must give the same one."""

import pytest

from apigold.rules.differences import described


def rule(name, *values):
    return {"name": [name], "value": list(values)}


# Each case has the old list, the new list, and the stored steps as a path within the option, an old and a new value.
CASES = {
    "appended": (["1", "2"], ["1", "2", "3"], [("[2]", "not set", "3")]),
    "prepended": (["1", "2"], ["0", "1", "2"], [("[0]", "not set", "0")]),
    "removed from the middle": (["1", "2", "3"], ["1", "3"], [("[1]", "2", "not set")]),
    "replaced": (["1", "2", "3"], ["1", "9", "3"], [("[1]", "2", "9")]),
    "swapped": (["1", "2"], ["2", "1"], [("[0]", "1", "2"), ("[1]", "2", "1")]),
    "message put first": (
        [rule("a", "1")],
        [rule("b", "1", "2"), rule("a", "1")],
        [("[0].name", "a", "b"), ("[0].value[1]", "not set", "2"), ("[1]", "not set", "{ name: a value: 1 }")],
    ),
    "messages with no key in common": (
        [{"x": ["1"]}],
        [{"y": ["1"]}, {"x": ["1"]}],
        [("[0].x", "1", "not set"), ("[0].y", "not set", "1"), ("[1]", "not set", "{ x: 1 }")],
    ),
}


@pytest.mark.parametrize(("old", "new", "stored"), CASES.values(), ids=CASES)
def test_an_edited_list_keeps_its_spelling(old, new, stored):
    (description,) = described({"[shop.tags]": old}, {"[shop.tags]": new})
    found = [(each.path, each.old, each.new) for each in description.differences]
    assert found == [(f"(shop.tags){path}", was, now) for path, was, now in stored]
