"""Registers the `apigold` fixture. pytest loads this file in every run, so apigold is imported only on demand."""

# The annotations must not be evaluated, since pytest before version 7 does not export `Parser` or `Config`.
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

    # pytest before 6.1 has only `rootdir`.
    root = getattr(pytestconfig, "rootpath", None) or getattr(pytestconfig, "rootdir", "")
    return Guard(str(root), pytestconfig.getoption("apigold_update"), pytestconfig.getoption("apigold_accept"))
