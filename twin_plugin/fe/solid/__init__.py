"""The member: its solid, its concrete and its bars, from the IFC model."""
