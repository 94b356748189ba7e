"""Widths against the limits of a standard, for each crack and each element."""
