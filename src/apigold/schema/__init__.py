"""The resolved view that rules see: effective features, maps folded into their fields, ranges as intervals."""
