"""A flight: the usable photos and frames, with what their side files add, and the reason for each file left out."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image

from schemas.errors import InputError
from schemas.photos.exposure_logs import with_logged_fixes
from schemas.photos.finding import VIDEO_SUFFIXES, read_photo
from schemas.photos.photo import Photo, PhotoUse
from schemas.photos.pixels import FORMATS, HEIF_SUFFIXES
from schemas.photos.videos import Clip
from schemas.runner import Runner

MAX_LOG_BYTES = 20_000_000  # 150,000 exposures
UNUSED = {
    ".mrk": "an RTK log with no readable row that betters a photo's position, by the number in that photo's name",
    ".srt": "subtitles of no video that is used",
}


@dataclass(frozen=True)
class Flight:
    source: str  # the paths as the user gave them, for messages
    photos: tuple[Photo, ...]
    left_out: tuple[PhotoUse, ...]
    notes: tuple[str, ...] = ()
    clips: tuple[Clip, ...] = ()

    @property
    def contents(self) -> list[Photo]:
        """For keys: all that is known of the photos, side files included, but for where they lie."""
        return [replace(photo, path=Path()) for photo in self.photos]


def videos_among(files: Mapping[str, Path], sources: Sequence[Path]) -> dict[str, Path]:
    """Those that were named, or all if there is no photo. A memory card's stray clips are not part of a survey."""
    shown = {name: path for name, path in files.items() if not path.name.startswith(".")}
    videos = {name: path for name, path in shown.items() if path.suffix.lower() in VIDEO_SUFFIXES and path.is_file()}
    if not videos:
        return {}
    suffixes = {*HEIF_SUFFIXES, *(suffix for suffix, kind in Image.registered_extensions().items() if kind in FORMATS)}
    has_photos = any(path.suffix.lower() in suffixes and path.is_file() for path in shown.values())
    named = {Path(os.path.abspath(source)) for source in sources}
    return {name: path for name, path in videos.items() if path in named or not has_photos}


def logs_beside(photos: Sequence[Photo]) -> list[Path]:
    """Also when the photos were named one by one."""
    files = (
        file for folder in sorted({photo.path.parent for photo in photos}) for file in folder.glob("[!.]*.[Mm][Rr][Kk]")
    )
    return [file for file in files if file.is_file() and file.stat().st_size <= MAX_LOG_BYTES]


def read_flight(
    source: str, files: Mapping[str, Path], runner: Runner, clips: Sequence[Clip] = (), *, keep_copies: bool = False
) -> Flight:
    """Check every file. Copies are left out of 3D work, where they would confirm each other's mistakes."""
    files = {name: path for name, path in files.items() if all(path != clip.subtitle_file for clip in clips)}
    results = dict(
        zip(files, runner.map("Reading photos", read_photo, list(files.items())) if files else (), strict=True)
    )
    readable = [result for result in results.values() if isinstance(result, Photo)]
    readable, logged = with_logged_fixes(readable, logs_beside(readable))
    readable += [photo for clip in clips for photo in clip.photos]
    # Of several copies the shortest name is the original: the others gained "copy" or "(1)".
    originals = {photo.digest: photo.name for photo in sorted(readable, key=lambda photo: len(photo.name))[::-1]}
    photos = [photo for photo in readable if keep_copies or originals[photo.digest] == photo.name]
    reasons = {
        name: UNUSED.get(Path(name).suffix.lower(), result)
        for name, result in results.items()
        if isinstance(result, str) and files[name] not in logged
    }
    reasons |= {
        p.name: f"a copy of {originals[p.digest]}"
        for p in readable
        if not keep_copies and originals[p.digest] != p.name
    }
    left_out = [
        PhotoUse(name=name.encode(errors="replace").decode(), used=False, reason=reason)
        for name, reason in sorted(reasons.items())
    ]
    if not photos:
        examples = "; ".join(f"{use.name}: {use.reason}" for use in left_out[:3]) or "it is empty"
        raise InputError(
            f"{source} holds no usable photo ({examples}). Name a folder of JPEG, PNG, TIFF or HEIC photos, or a video."
        )
    notes = [f"The positions of {count} photos are those of {log.name}." for log, count in logged.items()]
    notes += [note for clip in clips for note in clip.notes]
    return Flight(
        source, tuple(sorted(photos, key=lambda photo: photo.name)), tuple(left_out), tuple(notes), tuple(clips)
    )
