"""The steps that the commands share: finding the bases, diffing the goldens, deciding severities, making findings."""
