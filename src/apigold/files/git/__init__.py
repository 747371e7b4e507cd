"""Reads files from git: from a commit, from the index, or those that a sparse checkout leaves out."""
