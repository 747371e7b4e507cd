"""Rules for the uses of a type that turn its names into data. They hold at any level."""
