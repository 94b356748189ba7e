"""Depth maps to a coloured cloud and mesh."""
