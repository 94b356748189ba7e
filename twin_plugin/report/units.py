"""Figures as words, in millimetres and metres or in inches and feet."""

from dataclasses import dataclass

from schemas.inspection import Crack
from schemas.review import Units
from twin_plugin.grading.standards import FOOT_M

INCH_MM = 25.4
NONE = "\N{EN DASH}"


@dataclass(frozen=True)
class Gauge:
    units: Units
    is_scaled: bool

    @property
    def drawing_words(self) -> str:
        return (
            f"Full size, in {'millimetres' if self.units == 'mm' else 'inches'}." if self.is_scaled else "Not to scale."
        )

    def width(self, width_mm: float | None, sigma_mm: float | None = None) -> str:
        if width_mm is None:
            return NONE
        decimals, unit_mm = 2 - (width_mm >= 10) - (width_mm >= 100), 1.0
        if self.units == "in":
            decimals, unit_mm = decimals + 1, INCH_MM
        return (
            " ± ".join(f"{value / unit_mm:.{decimals}f}" for value in (width_mm, *filter(None, [sigma_mm])))
            + f" {self.units}"
        )

    def widest(self, crack: Crack, *, with_sigma: bool = True) -> str:
        if crack.max_width_mm is None:
            return f"under {self.width(crack.width_below_mm)}" if crack.width_below_mm else NONE
        return self.width(crack.max_width_mm, crack.max_width_sigma_mm if with_sigma and not crack.is_gauged else None)

    def length(self, length_m: float | None) -> str:
        if length_m is None:
            return NONE
        value, unit = (length_m, "m") if self.units == "mm" else (length_m / FOOT_M, "ft")
        return f"{value:,.{2 if value < 100 else 0}f} {unit}"

    def area(self, area_m2: float | None) -> str:
        if area_m2 is None:
            return NONE
        value, unit = (area_m2, "m²") if self.units == "mm" else (area_m2 / FOOT_M**2, "ft²")
        return f"{value:,.{3 if value < 0.1 else 2 if value < 10 else 0}f} {unit}"

    def bar(self, longest_mm: float) -> tuple[float, str]:
        """The longest round length for a scale bar, in millimetres, and its words."""
        if self.units == "mm":
            bars = [
                (size, f"{size} mm" if size < 1000 else f"{size // 1000} m")
                for power in range(6)
                for size in (10**power * step for step in (1, 2, 5))
            ]
            return max((bar for bar in bars if bar[0] <= longest_mm), default=bars[0])
        inches = [(INCH_MM * size, f"{size:g} in") for size in (0.125, 0.25, 0.5, 1, 2, 4, 6)]
        feet = [(1000 * FOOT_M * size, f"{size} ft") for size in (1, 2, 5, 10, 20, 50, 100, 200, 500)]
        return max((bar for bar in inches + feet if bar[0] <= longest_mm), default=inches[0])
