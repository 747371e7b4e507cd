"""Stored records, read under two versions of a schema."""
