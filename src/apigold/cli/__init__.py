"""The command line: the only layer that prints."""

import gc
import os
import sys
from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> int:
    """Run apigold and return its exit code."""
    from apigold.cli import exits

    return exits.run_and_clean_up(sys.argv[1:] if argv is None else argv)


def run() -> None:
    """The `apigold` command. It ends the process."""
    # A large schema makes millions of objects and almost no cycles; collecting and freeing them only costs time.
    gc.set_threshold(500_000, 50, 50)
    from apigold.cli import exits, streams

    exits.stop_cleanly_on_signals()
    code = main()
    streams.flush()
    os._exit(code)
