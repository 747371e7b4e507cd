"""Matches each element of the old schema with its counterpart in the new one. The rules then check these pairs."""
