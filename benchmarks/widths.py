"""Widths against gauge readings, and against the outlines of real cracks. Usage: widths.py SHARED"""

import csv
import json
import sys
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import least_squares, minimize

import detection
from detection.lines.centre_lines import traces_of
from detection.lines.profiles import find_dips, profiles_across
from detection.lines.widths import Gauging, read_line, widths_of
from schemas.arrays import Array
from schemas.polylines import resampled, tangents

SHRINKS = (1, 2, 4, 8)
LINE_PX = np.column_stack([np.zeros(9), np.arange(12.0, 21)])


def scores(error_px: Array, sigma_px: Array) -> dict[str, float]:
    measured = np.isfinite(error_px)
    figures = {
        "measured": measured.mean(),
        "mean_error_px": np.abs(error_px[measured]).mean(),
        "bias_px": error_px[measured].mean(),
        "within_1.96_sigma": (np.abs(error_px) <= 1.96 * sigma_px)[measured].mean(),
    }
    return {name: round(float(value), 3) for name, value in figures.items()}


def middle_of(grey: Array) -> Array:
    return LINE_PX + np.array([grey.shape[1] / 2, 0])


def fitted(photos: list[Array], true_px: Array) -> Gauging:
    down = tangents(LINE_PX)
    dips = find_dips(np.array([profiles_across(grey, middle_of(grey), down, 1)[4] for grey in photos]))

    def read(*constants: float) -> tuple[Array, Array]:
        return widths_of(dips, np.ones(len(dips)), Gauging(*constants))

    shape = least_squares(lambda c: read(*c)[0] - true_px, (0.15, 0.6), loss="soft_l1", f_scale=0.15).x
    error_px = read(*shape)[0] - true_px

    def unlikelihood(sigmas: Array) -> float:
        sigma_px = read(*shape, *sigmas)[1]
        return float(np.sum(np.log(sigma_px) + (error_px / sigma_px) ** 2 / 2))

    return Gauging(*np.round([*shape, *minimize(unlikelihood, (0.1, 0.05), method="Nelder-Mead").x], 3).tolist())


def gauge_readings(table: Path) -> None:
    """Each profile fills the rows of a photo. Each site is scored with constants fitted on the others."""
    rows = list(csv.DictReader(table.read_text().splitlines()))
    photos = [np.tile(np.array(row["grey_values"].split(), float).round().astype(np.uint8), (32, 1)) for row in rows]
    sites, true_px = np.array([row["site"] for row in rows]), np.array([float(row["width_px"]) for row in rows])
    width_px, sigma_px = np.zeros((2, len(rows)))
    for site in np.unique(sites):
        held = sites == site
        gauging = fitted([photos[index] for index in np.flatnonzero(~held)], true_px[~held])
        for index in np.flatnonzero(held):
            reading = read_line(photos[index], middle_of(photos[index]), gauging=gauging)
            width_px[index], sigma_px[index] = reading.width_px[4], reading.sigma_px[4]
        print(json.dumps({"held_out": str(site)} | scores((width_px - true_px)[held], sigma_px[held])))
    print(json.dumps({"held_out": "each in turn"} | scores(width_px - true_px, sigma_px)))
    fine = true_px < 1.5
    print(json.dumps({"held_out": "under 1.5 px"} | scores((width_px - true_px)[fine], sigma_px[fine])))
    width_px, sigma_px = np.array([detection.measure_widths(np.dstack([g] * 3), middle_of(g)) for g in photos])[
        ..., 4
    ].T
    print(json.dumps({"as_shipped": scores(width_px - true_px, sigma_px), "fit": asdict(fitted(photos, true_px))}))


def outlines(folder: Path) -> None:
    """The label's width across its own centre line. Both are averaged over 5 px of the shrunk photo."""
    found: dict[int, list[Array]] = {shrink: [] for shrink in SHRINKS}
    for path in sorted((folder / "images").iterdir()):
        photo, mask = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB), cv2.imread(str(folder / f"masks/{path.stem}.png"), 0)
        lines = [line for trace in traces_of(mask, (mask > 0).view(np.uint8)) for line in trace.lines_px()]
        for shrink in SHRINKS:
            small, share = (
                cv2.resize(i, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA) for i in (photo, mask)
            )
            for line_px in (resampled(line / shrink, 2) for line in lines if len(line) > 10 * shrink):
                label = profiles_across(share, line_px, tangents(line_px, 2), 1) / 255
                alone = label[:, [0, 1, -2, -1]].max(axis=1) == 0
                alone &= label.any(axis=1)
                found[shrink].append(np.array([label.sum(axis=1), *detection.measure_widths(small, line_px)])[:, alone])
    for shrink, parts in found.items():
        true_px, width_px, sigma_px = np.hstack(parts)
        figures = {"median_px": np.median(true_px), "median_ratio": np.nanmedian(width_px / true_px)}
        figures = {name: round(float(value), 2) for name, value in figures.items()}
        print(json.dumps({"deepcrack_shrunk": shrink} | figures | scores(width_px - true_px, sigma_px)))


if __name__ == "__main__":
    gauge_readings(Path(sys.argv[1]) / "data/crack-widths/profiles.csv")
    outlines(Path(sys.argv[1]) / "data/cracks/deepcrack/test")
