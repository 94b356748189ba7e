"""From the lines on the surface to weakened elements."""
