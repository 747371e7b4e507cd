"""protovalidate and protoc-gen-validate. Options become constraints, and constraints are compared as sets of values."""
