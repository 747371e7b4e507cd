"""Reading files, whether they are on disk, in a commit or in git's index."""
