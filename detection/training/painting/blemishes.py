"""What casting and weather leave on sound concrete."""

import numpy as np

from detection.drawing import smooth_noise
from detection.training.painting.brushes import (
    Floats,
    Random,
    arc_across,
    blank,
    blurred,
    clouds,
    coverage,
    dye,
    frayed,
    log_uniform,
    mottle,
    path_across,
    shade,
    shifted,
    stroke,
    tint,
    turned,
)

STAINS = np.array([[140.0, 80, 35], [50, 50, 45], [70, 68, 62], [235, 235, 225], [75, 90, 50]])  # rust to moss


def paint_joint(rng: Random, image: Floats, target: Floats) -> None:
    """A formwork line, a joint or an arris: straight, uneven in depth, often with a step in tone."""
    size, points = len(image), arc_across(rng, len(image), rng.normal(0, 0.01))
    across = np.array([[0, -1], [1, 0]]) @ (points[-1] - points[0]) / (2 * size)
    width_px = log_uniform(rng, 0.15, 2) if rng.random() < 0.65 else log_uniform(rng, 2, 30)
    widths = width_px * np.exp(
        rng.uniform(0, 0.6 if width_px < 3 else 0.05) * smooth_noise(rng, len(points), log_uniform(rng, 0.6, 6))
    )
    points = points + rng.normal(0, rng.uniform(0, 0.35), points.shape)
    if width_px < 5 and rng.random() < 0.45:  # grout has filled it here and there
        widths *= (smooth_noise(rng, len(points), log_uniform(rng, 0.7, 8)) + rng.uniform(0, 1)).clip(0.05, 1)
    if rng.random() < 0.25:  # and has bled beside it
        band = coverage(size, points, width_px + log_uniform(rng, 4, 30), log_uniform(rng, 1, 5))
        shade(image, band * (rng.uniform(-0.15, 0.3) + 0.08 * mottle(rng, size, log_uniform(rng, 3, 20))))
    cover, pitch_px = blank(size), width_px + log_uniform(rng, 5, 120)
    for number in range(rng.choice([1, 1, 1, 2, 2, 4])):
        stroke(cover, points + number * pitch_px * across, np.roll(widths, 17 * number))
    if rng.random() < 0.2:  # the next panel
        stroke(cover, points[size // 4] + np.arange(len(points))[:, None] * 4 * across, widths)
    cover = blurred(frayed(rng, cover, min(2.0, width_px) * rng.uniform(0, 0.25)), log_uniform(rng, 0.4, 1.8))
    shade(image, cover * rng.uniform(0.15, 0.9 if width_px < 3 else 0.75))
    if rng.random() < 0.4:
        shade(image, -shifted(cover, (width_px + 1) * across) * rng.uniform(0.05, 0.4))
    if rng.random() < 0.55:
        x, y = (np.arange(size) + 0.5 - points[size // 4][:, None]).astype(np.float32)
        shade(image, np.clip(x * float(across[0]) + y[:, None] * float(across[1]), 0, 1) * rng.uniform(-0.15, 0.35))


def paint_wood_grain(rng: Random, image: Floats, target: Floats) -> None:
    """The print of sawn boards or plywood, or the marks of a brush."""
    size = len(image)
    fibres = mottle(rng, size, log_uniform(rng, 1.5, 6), log_uniform(rng, 8, 50))
    if rng.random() < 0.5:
        rings = mottle(rng, size, rng.uniform(50, 160), rng.uniform(2, 6)) * rng.uniform(0.5, 3)
        rings += np.arange(size, dtype=np.float32) / log_uniform(rng, 8, 50)
        fibres = 0.4 * fibres + 2.5 * (rings % 1) ** 4 - 0.5
    shade(image, turned(rng, fibres) * log_uniform(rng, 0.01, 0.08))


def paint_scratches(rng: Random, image: Floats, target: Floats) -> None:
    """Scrapes, trowel marks and cobwebs: fine and smooth, and more often pale than dark."""
    size, cover = len(image), blank(len(image))
    for _ in range(rng.integers(1, 7)):
        points = arc_across(rng, size, rng.normal(0, 0.5))[size // 8 : size // 4 + rng.integers(size // 4)]
        stroke(cover, points, log_uniform(rng, 0.3, 2.5) * np.exp(0.4 * smooth_noise(rng, len(points), 2)))
    shade(image, blurred(cover, rng.uniform(0.5, 1.3)) * rng.uniform(-0.5, 0.35))


def paint_streak(rng: Random, image: Floats, target: Floats) -> None:
    """Run-off, rust and lime."""
    size, cover = len(image), blank(len(image))
    points, width_px = path_across(rng, size, rng.uniform(0.02, 0.12), 4), log_uniform(rng, 2.5, 40)
    for _ in range(rng.choice([1, 1, 2, 5])):
        widths = width_px * rng.uniform(0.5, 1) * np.exp(0.3 * smooth_noise(rng, len(points), 12))
        stroke(cover, points, widths)
        points = points + rng.normal(0, 30, 2) + rng.uniform(0, 3) * smooth_noise(rng, len(points), 30)[:, None]
    cover = blurred(frayed(rng, cover, rng.uniform(0, width_px / 10)), log_uniform(rng, 0.7, 1 + width_px / 5))
    if rng.random() < 0.4:  # dirt gathers at the rim as it dries
        shade(image, cover * (1 - cover) * rng.uniform(0.1, 0.6))
    dye(image, cover * rng.uniform(0.15, 0.75), rng.choice(STAINS))


def paint_stains(rng: Random, image: Floats, target: Floats) -> None:
    """Damp, lichen, repairs and flaking paint: patches whose ragged outline is an edge, not a line."""
    size, is_run_off = len(image), rng.random() < 0.4
    field = clouds(rng, size, log_uniform(rng, 8, 50 if is_run_off else 200), rng.uniform(4, 20) if is_run_off else 1)
    cover = ((turned(rng, field) - rng.uniform(0, 1.3)) * log_uniform(rng, 0.7, 25)).clip(0, 1)
    dye(image, cover * rng.uniform(0.15, 0.8), rng.choice(STAINS))
    if rng.random() < 0.25:
        shade(image, (shifted(cover, rng.normal(0, 1, 2)) - cover) * rng.uniform(0.05, 0.3))


def paint_holes(rng: Random, image: Floats, target: Floats) -> None:
    """Blowholes and tie holes."""
    size, largest_px = len(image), log_uniform(rng, 4, 70)
    cover = blank(size)
    for _ in range(rng.integers(1, 4 + int(200 / largest_px))):
        width_px = log_uniform(rng, max(1.5, largest_px / 8), largest_px)
        points = rng.uniform(0, size, 2) + rng.normal(0, width_px * rng.uniform(0, 0.5), (2, 2))
        points = np.linspace(points[0], points[1], 2 + int(width_px / 3))
        stroke(cover, points, width_px * rng.uniform(0.6, 1, len(points)))
    hollow(rng, image, frayed(rng, cover, rng.uniform(0, 0.5 + largest_px / 20)), largest_px / 6)


def paint_spall(rng: Random, image: Floats, target: Floats) -> None:
    """Concrete that has broken away, down to the aggregate or to a rusty bar."""
    size, radius_px = len(image), log_uniform(rng, 15, 110)
    x, y = (np.arange(size) - rng.uniform(0, size, (2, 1))).astype(np.float32) / radius_px
    depth = 1 - np.hypot(x, y[:, None] * rng.uniform(0.6, 1.6)) + 0.2 * clouds(rng, size, radius_px / 1.5)
    cover = (depth * radius_px).clip(0, 1)
    relief = clouds(rng, size, log_uniform(rng, 4, 24))
    shade(image, cover * (relief - shifted(relief, rng.normal(0, 1.5, 2))).clip(-1, 1) * rng.uniform(0.1, 0.45))
    if rng.random() < 0.4:
        bar = cover * coverage(size, arc_across(rng, size, 0), log_uniform(rng, 4, 25), 1)
        tint(image, bar * (0.85 + 0.1 * relief).clip(0, 1), STAINS[0] * rng.uniform(0.3, 0.9))
    hollow(rng, image, cover * rng.uniform(0.3, 0.8), rng.uniform(1, 6))


def hollow(rng: Random, image: Floats, cover: Floats, shadow_px: float) -> None:
    if rng.random() < 0.6:  # in low light only one rim is in shadow
        lit = blurred(shifted(cover, rng.normal(0, 1 + shadow_px, 2)), 0.5 + shadow_px * rng.uniform(0, 0.6))
        cover = cover * (1 - rng.uniform(0.5, 1) * lit / (cover.max() + 1e-6))
    shade(image, blurred(cover, log_uniform(rng, 0.5, 1.6)) * rng.uniform(0.3, 0.92))
