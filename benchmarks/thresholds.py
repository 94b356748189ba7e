"""Centre-line scores on the validation splits for a grid of mask thresholds. Usage: thresholds.py CRACK_SETS"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

from detection.lines.centre_lines import crack_mask
from detection.segmentation.inference import Detector
from detection.training.crops import SOUND_SET, read_labelled
from schemas.arrays import Array

CRACKED_SETS = ("drone-formwork", "sdnet-walls", "masonry", "ceramic", "concrete-road")
TOLERANCE_PX = 4


def near(points: Array, others: Array) -> int:
    return int((KDTree(others).query(points)[0] <= TOLERANCE_PX).sum()) if len(points) and len(others) else 0


def counts(mask: Array, true_px: Array) -> tuple[int, ...]:
    found_px = np.argwhere(skeletonize(mask))
    return len(found_px), near(found_px, true_px), len(true_px), near(true_px, found_px), mask.size


def main(data: Path) -> None:
    detector = Detector.open()
    sets = {
        name: [
            (detector.probability(photo), np.argwhere(skeletonize(mask)))
            for photo, mask in read_labelled(data / name / "val")
        ]
        for name in (*CRACKED_SETS, SOUND_SET)
    }
    print("weak strong shortest_px", *CRACKED_SETS, "mean_f1 false_px_per_megapixel")
    for thresholds in product((0.15, 0.3, 0.5), (0.8, 0.9, 0.96, 0.985), (24, 40)):
        totals = [
            np.sum([counts(crack_mask(p, *thresholds), true) for p, true in pairs], axis=0) for pairs in sets.values()
        ]
        found, right, true, recalled, pixels = np.transpose(totals)
        f1 = 2 / (found[:-1] / right[:-1] + true[:-1] / recalled[:-1])
        print(*thresholds, *f1.round(3), f1.mean().round(3), round(1e6 * found[-1] / pixels[-1]), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
