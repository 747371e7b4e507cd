"""What a branch is judged against."""
