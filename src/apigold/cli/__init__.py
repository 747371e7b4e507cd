"""The command line: the only layer that prints."""

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from apigold.cli.last_pass import output_if_unchanged


def main(argv: Sequence[str] | None = None) -> int:
    """Runs apigold, and returns its exit code."""
    argv = sys.argv[1:] if argv is None else argv
    if _passes_again(argv):
        return 0
    from apigold.cli.exits import run_in_full

    return run_in_full(argv)


def run() -> None:
    """The `apigold` command. It ends the process."""
    if sys.getfilesystemencoding() != "utf-8" and os.name == "posix":
        # Import names are UTF-8 whatever the locale, so file names must be read as that too.
        variables = {"PYTHONIOENCODING": sys.getfilesystemencoding(), **os.environ, "PYTHONUTF8": "1"}
        if not sys.flags.ignore_environment and os.environ.get("PYTHONUTF8") != "1":
            os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], variables)
    # A large schema makes millions of objects and almost no cycles; collecting and freeing them only costs time.
    gc.set_threshold(500_000, 50, 50)
    if _passes_again(sys.argv[1:]):
        os._exit(0)
    from apigold.cli import exits, streams

    exits.stop_cleanly_on_signals()
    code = exits.run_in_full(sys.argv[1:])
    streams.flush()
    os._exit(code)


def _passes_again(argv: Sequence[str]) -> bool:
    with suppress(OSError):  # A full run knows what to make of it.
        if sys.stdout and (output := output_if_unchanged(argv)) is not None:
            sys.stdout.write(output)
            sys.stdout.flush()
            return True
    return False
