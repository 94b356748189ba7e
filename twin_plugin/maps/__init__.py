"""Crack maps: each face laid flat, with an orthophoto and the cracks on it."""
