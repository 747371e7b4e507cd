"""Replays apigold's witnesses on the Go, C++ and Java runtimes and on prost. Run `python -m oracle.runtimes`."""
