"""The `apigold` fixture. pytest loads this file in every run, so it imports nothing until a test asks for it."""

# pytest before 7 has no `Parser` or `Config` to evaluate the annotations with.
from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from apigold._fixture import Guard


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("apigold")
    group.addoption("--apigold-update", action="store_true", help="regenerate the goldens of the tests that run")
    group.addoption("--apigold-accept", metavar="REASON", help="with --apigold-update: take the errors as intended")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("apigold_accept") is not None and not config.getoption("apigold_update"):
        raise pytest.UsageError("--apigold-accept needs --apigold-update")


@pytest.fixture
def apigold(pytestconfig: pytest.Config) -> Guard:
    """`apigold.check(*message_classes_or_modules, **options)` fails the test on a break or a stale golden."""
    from apigold._fixture import Guard

    root = getattr(pytestconfig, "rootpath", None) or getattr(pytestconfig, "rootdir", "")  # `rootpath` came in 6.1.
    return Guard(str(root), pytestconfig.getoption("apigold_update"), pytestconfig.getoption("apigold_accept"))
