"""From two versions of the goldens to changes that each have a severity."""
