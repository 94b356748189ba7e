"""How well a detector agrees with labels."""
