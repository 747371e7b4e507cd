"""What the commands share: baselines, the goldens that differ, policy, and findings."""
