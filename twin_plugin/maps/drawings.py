"""The marks on each sheet, with their labels: what the page, the PDF and the DXF all draw."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from schemas.arrays import Array, unit
from schemas.inspection import Crack, Inspection
from twin_plugin.maps.choosing import points_of
from twin_plugin.maps.sheets import Sheet, sheets_under

TOLERANCE_SHARE = 1 / 4000  # of the sheet's size
LETTERS_ACROSS, LETTER_ASPECT = 75, 0.62  # a label's height goes so often into a page of the sheet
PAGE_ASPECT, CROWDED = 1.55, 8
FEWEST_POINTS = 3
SLIVER_SHARE = 0.06  # of the square that fits the broadest sheet. One without marks needs more
# Where a label is tried: at these shares of its line, so many of its heights aside.
ALONG, ASIDE = (0.5, 0.25, 0.75, 0.05, 0.95), (1.2, -1.2, 4.0, -4.0, 9.0, -9.0, 16.0, -16.0)
CELLS_A_LETTER = 2


@dataclass(frozen=True)
class Stroke:
    mark: Crack
    lines: list[Array]  # of (n, 2) places
    label: str
    label_at: Array  # its middle
    label_size: Array
    points_to: Array

    @property
    def label_edge(self) -> Array:
        """Where its leader ends."""
        return np.clip(self.points_to, self.label_at - self.label_size / 2, self.label_at + self.label_size / 2)


@dataclass(frozen=True)
class Drawing:
    number: int
    title: str
    sheet: Sheet
    letter: float  # the labels' height
    strokes: list[Stroke]


def simplified(line: Array, tolerance: float) -> Array:
    """(n, 2) points, less those that change it by less."""
    kept = cv2.approxPolyDP(line.astype(np.float32), tolerance, False)[:, 0].astype(float)
    is_closed = len(kept) < 2 or (line[0] == line[-1]).all()  # OpenCV leaves the last point of a ring out
    return np.vstack([kept, kept[:1]]) if is_closed else kept


def labelled(sheet: Sheet, lines: Sequence[tuple[Crack, list[Array], str]]) -> tuple[float, list[Stroke]]:
    """Each label goes where it covers least of the lines and of the labels before it."""
    letter = max(sheet.size[0], PAGE_ASPECT * sheet.size[1]) / LETTERS_ACROSS / max(1, len(lines) / CROWDED) ** 0.3
    cell, strokes = letter / CELLS_A_LETTER, []
    taken = np.zeros((np.array(sheet.size[::-1]) / cell).astype(int) + 2, np.uint8)
    cv2.polylines(taken, [(line / cell).astype(np.int32) for _, own, _ in lines for line in own], False, (1,))
    for mark, own, label in lines:
        longest, half = max(own, key=len), letter * np.array([LETTER_ASPECT * len(label) + 0.6, 1.4]) / 2
        across = unit((longest[-1] - longest[0] + (0, 1e-9))[::-1] * (1, -1))
        feet = np.repeat(longest[(len(longest) * np.array(ALONG)).astype(int)], len(ASIDE), axis=0)
        aside = np.tile(ASIDE, len(ALONG))[:, None]
        middles = feet + across * (letter * aside / 2 + np.sign(aside) * (np.abs(across) @ half))
        middles = np.clip(middles, half, np.maximum(sheet.size - half, half))
        boxes = [
            np.s_[y0 : y1 + 1, x0 : x1 + 1]
            for x0, y0, x1, y1 in (np.hstack([middles - half, middles + half]) / cell).astype(int).tolist()
        ]
        best = int(np.argmin([taken[box].sum() + abs(far) / 3 for box, far in zip(boxes, aside[:, 0], strict=True)]))
        taken[boxes[best]] = 3
        strokes.append(Stroke(mark, own, label, middles[best], 2 * half, feet[best]))
    return letter, strokes


def drawings_of(inspection: Inspection, sheets: Sequence[Sheet], labels: dict[str, str]) -> list[Drawing]:
    """Of each sheet that shows a mark or an element, those with most marks first. `labels` are by the marks' ids."""
    marks = inspection.marks
    points, normals = points_of(marks, inspection.frame.origin_m)
    branch_marks = [number for number, mark in enumerate(marks) for _ in mark.branches]
    branch_of = np.repeat(np.arange(len(branch_marks)), [len(b.points_m) for mark in marks for b in mark.branches])
    under, drawn = sheets_under(sheets, points, normals, np.array(branch_marks, int)[branch_of]), []
    largest = max((min(sheet.size) ** 2 for sheet in sheets if sheet.is_structure), default=0)
    for number, sheet in enumerate(sheets):
        index, lines = np.flatnonzero(under == number), dict[int, list[Array]]()
        places = sheet.flattened(points[index])[0]
        is_cut = (np.diff(index) > FEWEST_POINTS) | (np.diff(branch_of[index]) != 0)
        is_cut |= np.abs(np.diff(places[:, 0])) > np.pi * (sheet.radius or np.inf)
        for run in np.split(np.arange(len(index)), np.flatnonzero(is_cut) + 1):
            if len(run) >= FEWEST_POINTS or (
                len(run) == 2 and np.count_nonzero(branch_of == branch_of[index[run[0]]]) == 2
            ):
                line = simplified(places[run], TOLERANCE_SHARE * max(sheet.size))
                lines.setdefault(branch_marks[branch_of[index[run[0]]]], []).append(line)
        if lines or (sheet.is_structure and min(sheet.size) ** 2 > SLIVER_SHARE * largest):
            drawn.append((sheet, *labelled(sheet, [(marks[n], own, labels[marks[n].id]) for n, own in lines.items()])))
    drawn.sort(key=lambda own: -len(own[2]))
    totals, seen, drawings = Counter(sheet.name for sheet, _, _ in drawn), Counter[str](), []
    for number, (sheet, letter, strokes) in enumerate(drawn, start=1):
        seen[sheet.name] += 1
        part = f" ({seen[sheet.name]} of {totals[sheet.name]})" * (totals[sheet.name] > 1)
        drawings.append(Drawing(number, f"Map {number}: {sheet.name}{part}", sheet, letter, strokes))
    return drawings
