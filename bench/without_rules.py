"""Runs apigold's command line with no rule and no model of generated code, to measure the floor of a diff.

What is left is the work that any rule needs done first: compiling both sides, and pairing the declarations that differ.
"""

import sys
from unittest.mock import patch

from apigold.cli import run

if __name__ == "__main__":
    with (
        patch("apigold.rules.checking.in_source_order", list),
        patch("apigold.rules.comparison.attribute_languages", return_value=([], {})),
    ):
        sys.exit(run())
