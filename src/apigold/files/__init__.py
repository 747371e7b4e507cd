"""Reads files from the disk, a git commit or git's index through one interface, `Tree`."""
