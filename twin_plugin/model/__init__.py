"""The owner's IFC model: reading it, placing the reconstruction in it, and finding hosts."""
