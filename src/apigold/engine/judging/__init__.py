"""Runs the rules on two versions of the goldens, and gives each change its severity."""
