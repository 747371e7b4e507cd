"""From globs to records, and from a record to a message of the protobuf runtime."""
