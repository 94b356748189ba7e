"""Photos to cameras, a dense cloud and a mesh, and where in the world they are."""
