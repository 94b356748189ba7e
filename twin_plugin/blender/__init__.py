"""The extension for Blender, and its archive."""
