"""Runs grpcio-tools' protoc for a parent process, once for each request, until its input ends.

It is started as a script with no site packages, and so in a few milliseconds. Its one argument is the folder that holds
`grpc_tools`. A request is a folder to run in and protoc's arguments; protoc's errors go to the file `log` there.
"""

import marshal
import os
import sys


def serve() -> None:
    sys.path.append(sys.argv[1])
    from grpc_tools import _protoc_compiler

    while True:
        try:
            folder, arguments = marshal.load(sys.stdin.buffer)
        except EOFError:
            return
        os.chdir(folder)
        with open("log", "wb") as log:
            os.dup2(log.fileno(), 2)
            code = _protoc_compiler.run_main(arguments)
        # Close the log and leave the folder, or Windows would not let the parent remove them.
        os.dup2(0, 2)
        os.chdir(os.sep)
        marshal.dump(code, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve()
