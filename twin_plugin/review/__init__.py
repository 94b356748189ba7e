"""The inspector's decisions: how they are stored, and what they make of the findings."""
