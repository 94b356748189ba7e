"""The Python API. Options are those of the command line, nothing is printed, and errors are `CrackTwinError`s."""
