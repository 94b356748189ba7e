"""A depth map for each photo, from its neighbours."""
