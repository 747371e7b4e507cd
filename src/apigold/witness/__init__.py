"""From a change to a real message that the protobuf runtime misreads."""
