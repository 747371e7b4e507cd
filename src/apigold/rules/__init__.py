"""Pure functions from two versions of a schema to changes. A rule's id, text, example and logic sit in one module."""
