"""From the 2D cracks of every photo to one 3D centre line for each crack: project, vote, merge, measure."""
