"""Placing the photographed surface in the owner's model."""
