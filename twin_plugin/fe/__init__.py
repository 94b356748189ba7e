"""A finite-element model of a cracked member. All lengths are in metres, and all stresses in pascals."""
