"""Loads a schema of any kind (.proto files, descriptor sets, wheels, jars or goldens) as a set of golden texts."""
