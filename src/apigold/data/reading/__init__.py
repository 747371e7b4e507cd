"""Finds data files, and parses their records into messages of the protobuf runtime."""
