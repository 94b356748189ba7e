"""Structure from motion: features, pairs, matches and the adjustment."""
