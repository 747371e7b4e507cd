"""What every layer uses: errors, limits, names, sets of numbers, and the public result types."""
