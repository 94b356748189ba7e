"""The reviewed crops with their masks, as `cracktwin train` reads them."""

import shutil
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from detection.labelled.labelme import LINE_WIDTH_PX
from schemas.errors import InputError
from schemas.inspection import Crack, Inspection, Picture
from schemas.runner import Runner
from twin_plugin.basis import Basis
from twin_plugin.exporters.overlays import lines_in

REACH_PX = 8  # of the detector's mask, this much on either side of an accepted line is kept, beyond its own width
UNDECIDED_PX = 5  # a crop with more points of a crack that nobody judged is left out


def mask_of(basis: Basis, cracks: list[Crack], picture: Picture) -> bytes | None:
    """None if the crop shows a crack that is neither accepted nor rejected. `cracks` are those of its photo."""
    (left, top), (width, height), camera = picture.corner_px, picture.size_px, basis.cameras[picture.photo]
    path = basis.workspace.inside(str(basis.workspace.mask(picture.photo).relative_to(basis.workspace.root)))
    detected = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE)[top : top + height, left : left + width]
    near, lines = np.zeros((2, height, width), np.uint8)
    for crack in (crack for crack in cracks if crack.review.status != "rejected"):
        own = [line - picture.corner_px for line in lines_in(crack, basis.found.frame.origin_m, camera, basis.skin)]
        if crack.review.status != "accepted":
            if sum(((line >= 0) & (line < picture.size_px)).all(axis=1).sum() for line in own) > UNDECIDED_PX:
                return None
            continue
        width_px = int((crack.max_width_mm or 0) / (crack.branches[0].pixel_mm or np.inf))
        cv2.polylines(near, [line.astype(np.int32) for line in own], False, (255,), 2 * REACH_PX + width_px)
        cv2.polylines(lines, [line.astype(np.int32) for line in own], False, (255,), LINE_WIDTH_PX - 1)
    return cv2.imencode(".png", lines | (near * (detected > 0)))[1].tobytes()


def write_sample(basis: Basis, by_photo: dict[str, list[Crack]], folder: Path, picture: Picture) -> bool:
    if mask := mask_of(basis, by_photo[picture.photo], picture):
        name = f"{basis.setting.flight[:8]}-{Path(picture.file).stem}"
        shutil.copyfile(basis.workspace.inside(picture.file), folder / "images" / f"{name}.jpg")
        (folder / "masks" / f"{name}.png").write_bytes(mask)
    return mask is not None


def write_training_set(basis: Basis, record: Inspection, folder: Path, runner: Runner) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"--training-set {folder} is not empty. Name a new folder.")
    cracks = [mark for mark in (*record.cracks, *record.rejected) if mark.kind == "crack" and mark.is_found]
    by_photo = defaultdict(list)
    for crack in cracks:
        for photo in basis.cameras if crack.review.drawn else crack.photos:
            by_photo[photo].append(crack)
    judged = [crack for crack in cracks if crack.review.status in ("accepted", "rejected")]
    pictures = [picture for crack in judged for picture in crack.pictures if not picture.is_earlier]
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=folder.parent)
    except OSError as error:
        raise InputError(f"--training-set {folder} cannot be made ({error.strerror}). Name another folder.") from None
    with scratch:
        for part in ("images", "masks"):
            ((draft := Path(scratch.name) / "set") / part).mkdir(parents=True)
        if not any(runner.map("Writing the training set", partial(write_sample, basis, by_photo, draft), pictures)):
            raise InputError(
                f"{basis.workspace.root} has no picture in which every crack is accepted or rejected. "
                "Review it with 'cracktwin view' first."
            )
        draft.replace(folder)
