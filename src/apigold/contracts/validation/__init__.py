"""Turns the options of protovalidate and protoc-gen-validate into constraints, and compares the values they allow."""
