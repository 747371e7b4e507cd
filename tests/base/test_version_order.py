"""Versions sort by the precedence of semantic versioning."""

from itertools import pairwise

import pytest

from apigold.base.versions import version_key

ASCENDING = [
    "v0.0.0-20240101000000-abcdef123456",
    "v0.0.0-20250101000000-123456abcdef",
    "0.9.0",
    "1.0.0-2",
    "1.0.0-10",
    "1.0.0-RC",
    "1.0.0-rc",
    "1.0.0-rc.9",
    "1.0.0-rc.10",
    "1.0.0-rc.10.1",
    "1.0.0-rc.final",
    "1.0.0",
    "v1.0.1-0.20240101000000-abcdef123456",
    "1.0.1",
    "1.9",
    "1.10.0",
    f"1.{'9' * 5000}.0-rc.{'9' * 5000}",
    f"1.{'9' * 5000}.0-rc.1{'0' * 5000}",
    f"1.1{'0' * 5000}.0",
    "v2.0.0+incompatible",
]


def test_each_version_follows_the_one_before():
    assert [(low, high) for low, high in pairwise(ASCENDING) if not version_key(low) < version_key(high)] == []


@pytest.mark.parametrize("same", ["v1.2.0", "1.2", "1.2.0+build-7", "1.02.0"])
def test_a_prefix_build_metadata_and_zeros_do_not_count(same):
    assert version_key(same) == version_key("1.2.0")
