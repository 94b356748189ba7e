"""Pixels to masks, centre lines and widths in pixels; the network and its training.

Importing the package loads no network: `detection.stage` and `detection.inference` bring in torch.
"""

from detection.lines.widths import measure_widths

__all__ = ["measure_widths"]
