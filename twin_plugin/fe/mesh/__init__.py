"""The solid as quadratic tetrahedra."""
