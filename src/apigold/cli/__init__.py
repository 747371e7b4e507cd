"""The command line: the only layer that prints."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from apigold.base.errors import ApigoldError
from apigold.cli import streams
from apigold.cli.arguments import parse, report_files
from apigold.cli.commands import run_command
from apigold.report.as_github import command

COULD_NOT_CHECK, INTERRUPTED = 2, 130
_VERDICTS = (0, 1, 3)


class _Terminated(BaseException):
    """Raised by a signal's handler, so that scratch files and workers are cleaned up on the way out."""


def _terminate(number: int, frame: object) -> None:
    signal.signal(number, signal.SIG_IGN)  # A second signal must not cut the cleaning short.
    raise _Terminated(number)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs apigold, and returns its exit code."""
    argv = sys.argv[1:] if argv is None else argv
    code = _exit_code(argv)
    if code not in _VERDICTS:
        # An earlier run's report would say that all is well.
        for path in filter(os.path.isfile, report_files(argv)):
            with suppress(OSError):
                if not path.startswith(("/dev/", "/proc/")):  # /dev/stdout is a link to a file, and no report.
                    os.remove(os.path.realpath(path))
    return code


def _exit_code(argv: Sequence[str]) -> int:
    arguments = None
    try:
        arguments = parse(argv)
        return run_command(arguments)
    except SystemExit as stop:  # argparse, after --help or --version.
        return 0 if stop.code == 0 and arguments is None else COULD_NOT_CHECK
    except _Terminated as stop:
        return 128 + int(stop.args[0])
    except KeyboardInterrupt:
        return INTERRUPTED
    except ApigoldError as error:
        cause = str(error)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except MemoryError:
        cause = "out of memory"
    except Exception as error:
        cause = f"internal error ({type(error).__name__}: {error}); please report it, with the output of -v"
        if arguments and arguments.verbose:
            import traceback

            traceback.print_exc()
    streams.tell("error", cause)
    if arguments and arguments.format == "github":
        streams.show(command("error", cause, title="apigold could not check"), as_utf8=True)
    return COULD_NOT_CHECK


def run() -> NoReturn:
    if sys.getfilesystemencoding() != "utf-8" and os.name == "posix":
        # Import names are UTF-8 whatever the locale, so file names must be read as that too.
        variables = {"PYTHONIOENCODING": sys.getfilesystemencoding(), **os.environ, "PYTHONUTF8": "1"}
        if not sys.flags.ignore_environment and os.environ.get("PYTHONUTF8") != "1":
            os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], variables)
    # A large schema makes millions of objects and almost no cycles; collecting and freeing them only costs time.
    gc.set_threshold(500_000, 50, 50)
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), _terminate)
    code = main()
    streams.flush()
    os._exit(code)
