"""Rules for the options of protovalidate and protoc-gen-validate. `contracts/validation` models what those allow."""
