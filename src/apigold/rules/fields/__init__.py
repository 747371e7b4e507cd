"""Rules for the fields of a message."""
