"""Pictures in a folder for each class, with no masks."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from detection.labelled.folders import MASK_ENDING, MASK_FOLDERS, PHOTO_FOLDERS, pictures_in
from detection.labelled.sample import CRACK_NAMES, Sample, plain
from schemas.detections import CRACKED, SOUND
from schemas.errors import InputError

SOUND_NAMES = (SOUND, "negative", "uncracked", "noncracked", "noncrack", "nocrack", "nocracks", "intact")
CRACKED_NAMES = (CRACKED, "positive", *CRACK_NAMES)


def class_name(folder: Path) -> str:
    letters = "".join(filter(str.isalnum, plain(folder.name)))
    name = folder.name.encode(errors="replace").decode()
    return SOUND if letters in SOUND_NAMES else CRACKED if letters in CRACKED_NAMES else name


def class_samples(source: Path) -> list[Sample]:
    """None unless it holds two or more folders of pictures, and nothing that looks like masks."""
    folders = sorted(path for path in source.iterdir() if path.is_dir() and path.name[0] != ".")
    if any(plain(folder.name) in PHOTO_FOLDERS + MASK_FOLDERS for folder in folders):
        return []
    pictures = {folder: found for folder in folders if (found := [*pictures_in(folder).values()])}
    paths = [path for found in pictures.values() for path in found]
    if len(pictures) < 2 or any(
        MASK_ENDING.search(plain(path.stem)) or plain(path.parent.name) in MASK_FOLDERS for path in paths
    ):
        return []
    return [
        replace(Sample.of(path, path, lambda shape: np.zeros(shape, np.uint8)), whole_class=class_name(folder))
        for folder, found in pictures.items()
        for path in found
    ]


def classes_among(samples: Sequence[Sample]) -> tuple[str, ...]:
    """Of class folders, the sound one first. None for masks."""
    masked = [sample for sample in samples if sample.whole_class is None]
    if 0 < len(masked) < len(samples):
        whole = next(sample for sample in samples if sample.whole_class is not None)
        raise InputError(f"{masked[0].photo} has a mask, and {whole.photo} only a class. Give one kind of labels.")
    names = {sample.whole_class for sample in samples if sample.whole_class is not None}
    return tuple(sorted(names, key=lambda name: (name != SOUND, name)))


def check_masked(samples: Sequence[Sample], remedy: str) -> None:
    if classes_among(samples):
        raise InputError(
            f"{samples[0].photo} has no mask, and its folder was taken for a class. If the set has masks, "
            f"name its folders images/ and masks/. {remedy}"
        )
