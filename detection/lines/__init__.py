"""Crack probability to masks, centre lines and widths, all in pixels."""
