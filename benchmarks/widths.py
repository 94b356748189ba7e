"""Score `detection.measure_widths` against gauge readings. Usage: widths.py PROFILES_CSV"""

import csv
import json
import sys
from pathlib import Path

import numpy as np

import detection


def error_and_sigma(row: dict[str, str]) -> tuple[float, float]:
    """Measure on a photo whose rows are all the profile."""
    grey = np.array(row["grey_values"].split(), float).round().astype(np.uint8)
    line_px = np.column_stack([np.full(9, len(grey) / 2), np.arange(12.0, 21)])
    width_px, sigma_px = detection.measure_widths(np.tile(grey[:, None], (32, 1, 3)), line_px)
    return width_px[4] - float(row["width_px"]), sigma_px[4]


def main(table: Path) -> None:
    rows = list(csv.DictReader(table.read_text().splitlines()))
    for site in [*sorted({row["site"] for row in rows}), "all"]:
        error_px, sigma_px = np.array([error_and_sigma(row) for row in rows if site in (row["site"], "all")]).T
        measured = np.isfinite(error_px)
        scores = {
            "measured": measured.mean(),
            "mean_error_px": np.abs(error_px[measured]).mean(),
            "bias_px": error_px[measured].mean(),
            "within_1.96_sigma": (np.abs(error_px) <= 1.96 * sigma_px)[measured].mean(),
        }
        print(json.dumps({"site": site} | {name: round(float(value), 3) for name, value in scores.items()}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
