"""A project: its settings, its config file, and what a run holds open."""
