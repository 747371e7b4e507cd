"""Files as git has them: in a commit, in the index, or left out of a sparse checkout."""
