"""The options of code generators that are not protobuf's own."""
