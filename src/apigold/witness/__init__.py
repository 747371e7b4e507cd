"""Finds a witness for a breaking change: a real message that the protobuf runtime misreads or refuses."""
