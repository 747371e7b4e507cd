"""Describes the project that a run checks: its settings, its git refs and the resources that the run opens."""
