"""From the paths that a user gives to labelled photos, whatever their format."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from detection.labelled.classes import class_samples
from detection.labelled.coco import Coco, coco_samples
from detection.labelled.folders import MASK_FOLDERS, PHOTO_FOLDERS, child, paired
from detection.labelled.labelme import LabelMe, labelme_samples
from detection.labelled.sample import Sample
from schemas.errors import InputError
from schemas.photos import find_photo_files

TRAIN_FOLDERS, VALIDATION_FOLDERS = ("train", "training"), ("val", "valid", "validation")
TEST_FOLDERS = ("test", "testing")
MAX_JSON_BYTES = 10**9  # twice the labels of all of COCO
FORMS = "Name a folder that holds images/ and masks/, a COCO file, a folder of LabelMe files, or one of class folders."


def read_labels(path: Path) -> Coco | LabelMe | None:
    """None for JSON of another kind."""
    if path.stat().st_size > MAX_JSON_BYTES:
        raise InputError(f"{path} is larger than {MAX_JSON_BYTES // 10**9} GB. Split the set.")
    try:
        content = json.loads(path.read_bytes())
        keys = content.keys() if isinstance(content, dict) else ()
        if "shapes" in keys:
            return LabelMe.model_validate(content)
        return Coco.model_validate(content) if "annotations" in keys else None
    except ValidationError as error:
        place, cause = (error.errors()[0][part] for part in ("loc", "msg"))
        raise InputError(f"{path}, at {'.'.join(map(str, place))}: {cause}. Export the labels again.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not whole JSON ({error}). Export or copy it again.") from None


def samples_in(source: Path, labels: Sequence[str]) -> list[Sample]:
    if not source.exists():
        raise InputError(f"{source} does not exist. {FORMS}")
    if split := child(source, VALIDATION_FOLDERS) or child(source, TEST_FOLDERS) or child(source, TRAIN_FOLDERS):
        raise InputError(f"{source} is divided into splits. Name one, such as {split}.")
    photos, masks = child(source, PHOTO_FOLDERS), child(source, MASK_FOLDERS)
    inside = find_photo_files([source])
    folders = {folder for name in inside for folder in name.casefold().split("/")[:-1]}
    if len(splits := sorted(folders & {*TRAIN_FOLDERS, *VALIDATION_FOLDERS, *TEST_FOLDERS})) > 1:
        raise InputError(
            f"{source} mixes the splits {' and '.join(splits)}. "
            f"Arrange it as {splits[0]}/images/, {splits[0]}/masks/ and so on, or name one split's labels."
        )
    paths = [path for path in inside.values() if path.suffix.lower() == ".json"]
    if photos and masks and not any(path.is_relative_to(masks.absolute()) for path in paths):
        return paired(photos, masks)
    files = {path: read_labels(path) for path in paths if path.name[0] != "."}
    if not any(files.values()) and source.is_dir():
        return paired(source, source) or class_samples(source)
    samples = labelme_samples(source, {path: file for path, file in files.items() if isinstance(file, LabelMe)}, labels)
    cocos = {path: file for path, file in files.items() if isinstance(file, Coco)}
    if len(cocos) > 1:  # they are often a training and a test split
        first, second = list(cocos)[:2]
        raise InputError(f"{source} holds several COCO files, such as {first.name} and {second.name}. Name the files.")
    return samples + [sample for path, coco in cocos.items() for sample in coco_samples(path, coco, labels)]


def find_samples(sources: Sequence[Path], labels: Sequence[str] = ()) -> list[Sample]:
    """`labels` names the classes that are cracks, where that is not plain."""
    samples = []
    for source in sources:
        try:
            found = samples_in(source, labels)
        except PermissionError as error:
            raise InputError(f"{error.filename} cannot be read. Allow access to it.") from None
        if not found:
            raise InputError(f"{source} holds no labelled photo. {FORMS}")
        samples += found
    if not samples:
        raise InputError(f"No labelled photos were given. {FORMS}")
    photo, count = Counter(sample.photo.resolve() for sample in samples).most_common(1)[0]
    if count > 1:
        raise InputError(f"{photo} is labelled {count} times. Give each photo once.")
    return samples
