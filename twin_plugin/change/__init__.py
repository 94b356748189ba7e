"""An inspection against the one before: lay one on the other, follow each crack, and class its change."""
