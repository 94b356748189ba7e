"""Training of the segmentation network. Run `python -m detection.training --help`."""
