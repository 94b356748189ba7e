"""The precision-recall plot, the confusion matrix and the sheet of the worst cases."""

import io
import warnings
from collections.abc import Sequence

import cv2
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from detection.evaluation.judging import Judged, is_near, line_of
from detection.evaluation.scores import line_curve, pixel_curve
from schemas.arrays import Array
from schemas.evaluation import ClassEvaluation, Scores

COLOURS = {"right": "#009e73", "false": "#d55e00", "missed": "#0072b2"}  # told apart by colour-blind readers too
VIEW_PX = 640  # of a larger photo, the sheet shows the worst part
CASES_A_ROW = 3


def saved(figure: Figure, kind: str) -> bytes:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks
        figure.savefig(file := io.BytesIO(), format=kind)
    return file.getvalue()


def precision_recall_plot(judged: Sequence[Judged], scores: Scores) -> bytes:
    """As PNG."""
    figure = Figure((6, 6), dpi=130, layout="constrained")
    axes = figure.subplots(subplot_kw={"xlim": (0, 1.01), "ylim": (0, 1.01), "xlabel": "Recall", "ylabel": "Precision"})
    curves = (
        ("Centre lines, by confidence", line_curve(judged), (scores.line_recall, scores.line_precision), "#0072b2"),
        (
            "Pixels, by probability",
            [side[1:] for side in pixel_curve(judged)],
            (scores.recall, scores.precision),
            "#d55e00",
        ),
    )
    for name, (precision, recall, *_), chosen, colour in curves:
        axes.plot(recall, precision, color=colour, label=name)
        axes.plot(*np.array(chosen, float), "o", color=colour)
    axes.plot([], [], "o", color="grey", label="As detected")
    axes.set_title("" if scores.line_recall is not None else "The set has no labelled crack")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    return saved(figure, "png")


def confusion_plot(evaluation: ClassEvaluation) -> bytes:
    """As PNG, shaded by the share of each true class."""
    counts, names = np.array(evaluation.confusion), [one.name for one in evaluation.classes]
    shares, side = counts / counts.sum(axis=1, keepdims=True).clip(1), min(3.5 + 0.5 * len(names), 20)
    figure = Figure((side, side), dpi=130, layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, "Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        axes.text(column, row, str(count), ha="center", va="center", color="w" if shares[row, column] > 0.5 else "k")
    axes.set_xticks(range(len(names)), names, rotation=30, ha="right", parse_math=False)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set(xlabel="Found", ylabel="Derived from the masks" if evaluation.derived else "Labelled")
    return saved(figure, "png")


def worst_view(photo: Array, label: Array, mask: Array, tolerance_px: float) -> tuple[Array, dict[str, Array]]:
    """The part of the photo with the most wrong line, and the points of each kind of line in it."""
    found_px, true_px = line_of(mask), line_of(label)
    is_right = is_near(found_px, true_px, tolerance_px)
    lines = found_px[is_right], found_px[~is_right], true_px[~is_near(true_px, found_px, tolerance_px)]
    size, cell_px = np.array(photo.shape[1::-1]), VIEW_PX // 4
    wrong = np.histogramdd(np.vstack(lines[1:]), [np.arange(0, side + cell_px, cell_px) for side in size])[0]
    wrong = cv2.boxFilter(wrong, -1, (3, 3), borderType=cv2.BORDER_CONSTANT) + 0.01 * wrong
    middle = (np.array(np.unravel_index(wrong.argmax(), wrong.shape)) + 0.5) * cell_px
    left, top = corner = np.clip(middle - VIEW_PX / 2, 0, np.maximum(size - VIEW_PX, 0)).astype(int)
    view = photo[top : top + VIEW_PX, left : left + VIEW_PX].copy()
    return view, {kind: points_px - corner for kind, points_px in zip(COLOURS, lines, strict=True)}


def sheet_of(cases: Sequence[tuple[str, Array, dict[str, Array]]]) -> bytes:
    """As JPEG: each titled view as it is, and beside that with its lines."""
    columns = min(len(cases), CASES_A_ROW)
    rows = -(-len(cases) // columns)
    figure = Figure((7 * columns, 3.8 * rows + 0.5), dpi=110, layout="constrained")
    for number, (title, view, lines) in enumerate(cases):
        plain, marked = (figure.add_subplot(rows, 2 * columns, 2 * number + side) for side in (1, 2))
        for axes in (plain, marked):
            axes.imshow(view)
            axes.set(axisbelow=True, autoscale_on=False, frame_on=False, xticks=[], yticks=[])
        plain.set_title(title, loc="left", fontsize=10, parse_math=False).set_in_layout(True)
        for kind, points_px in lines.items():
            marked.plot(*points_px.T, ".", color=COLOURS[kind], markersize=1.5)
    figure.legend(
        [Line2D([], [], color=colour) for colour in COLOURS.values()], COLOURS, loc="outside lower center", ncols=3
    )
    return saved(figure, "jpg")
