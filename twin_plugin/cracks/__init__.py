"""From the 2D cracks of every photo to 3D centre lines: project, triangulate, vote, merge, measure."""
