"""Reads a project's stored records under the old and the new schema, and counts those that each change damages."""
