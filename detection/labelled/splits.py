"""Which labelled photos a model learns from, and which it is checked on."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from detection.labelled.finding import TRAIN_FOLDERS, VALIDATION_FOLDERS, find_samples
from detection.labelled.folders import child
from detection.labelled.sample import Sample, check_labels
from schemas.errors import InputError
from schemas.workspace import digest_of

HELD_OUT_SHARE, MOST_HELD_OUT = 0.15, 100


def digest_of_photo(sample: Sample) -> str:
    try:
        return digest_of(sample.photo)
    except OSError as error:
        raise InputError(f"{sample.photo} cannot be read ({error.strerror}). Replace it, or allow access.") from None


def shuffled_by_class(samples: Sequence[Sample], digests: Sequence[str]) -> list[list[str]]:
    """The digests of each class folder, or of all photos with masks, in an order that renaming does not change."""
    class_of = {digest: sample.whole_class or "" for sample, digest in zip(samples, digests, strict=True)}
    return [sorted(key for key, own in class_of.items() if own == name) for name in sorted({*class_of.values()})]


def split(
    sources: Sequence[Path], validation_sources: Sequence[Path], labels: Sequence[str]
) -> tuple[list[Sample], list[Sample]]:
    """Of a folder of splits, only `train` and `val` are read. With no validation photos, some are held out."""
    training = find_samples([child(source, TRAIN_FOLDERS) or source for source in sources], labels)
    digests = [digest_of_photo(sample) for sample in training]
    if named := validation_sources or [val for source in sources if (val := child(source, VALIDATION_FOLDERS))]:
        validation, learnt = find_samples(named, labels), set(digests)
        check_labels(training + validation, labels)
        if twice := next((sample for sample in validation if digest_of_photo(sample) in learnt), None):
            raise InputError(
                f"{twice.photo} is among the training photos too, so it proves nothing. Remove it from one."
            )
        return training, validation
    check_labels(training, labels)
    if len(set(digests)) < 2:
        raise InputError(f"{sources[0]} holds one labelled photo, and training needs another to check on. Add more.")
    held = {
        digest
        for own in shuffled_by_class(training, digests)
        for digest in own[: min(MOST_HELD_OUT, len(own) - 1, max(1, round(HELD_OUT_SHARE * len(own))))]
    }
    if not held:
        raise InputError(f"{sources[0]} holds one picture of each class, and training needs others to check on.")
    pairs = list(zip(training, digests, strict=True))
    return [sample for sample, key in pairs if key not in held], [sample for sample, key in pairs if key in held]


def folds_of(samples: Sequence[Sample], count: int) -> list[tuple[list[Sample], list[Sample]]]:
    """Each photo validates in one fold and is learnt from in the others. Copies stay together."""
    digests = [digest_of_photo(sample) for sample in samples]
    fold_of = {digest: place % count for place, digest in enumerate(chain(*shuffled_by_class(samples, digests)))}
    if len(fold_of) < count:
        raise InputError(f"--folds {count} needs as many photos, and there are {len(fold_of)}. Ask for fewer.")
    pairs = [(sample, fold_of[digest]) for sample, digest in zip(samples, digests, strict=True)]
    return [
        ([sample for sample, own in pairs if own != fold], [sample for sample, own in pairs if own == fold])
        for fold in range(count)
    ]
