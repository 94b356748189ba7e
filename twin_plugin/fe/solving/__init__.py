"""Supports and loads, and what CalculiX makes of them."""
