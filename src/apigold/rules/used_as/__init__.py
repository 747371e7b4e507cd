"""Rules for types whose names end up in data: in an `Any`, a `FieldMask`, text format or strictly parsed JSON.

The config declares these uses with `used-as`. The rules apply whatever the `level` is.
"""
