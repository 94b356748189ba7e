"""Scale, up and position for the solved cameras, from satellites or control points."""
