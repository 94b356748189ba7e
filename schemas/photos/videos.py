"""A video as photos: its sharpest frames, with the positions of the subtitle file beside it."""

import json
import math
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path

import cv2

from schemas.errors import InputError
from schemas.photos.frames import SPACING_2D, SPACING_3D, Spacing, sharpest_frames
from schemas.photos.metadata import FULL_FRAME_DIAGONAL_MM
from schemas.photos.motion import Motion
from schemas.photos.photo import Photo
from schemas.photos.subtitles import Subtitles
from schemas.runner import Runner
from schemas.workspace import Workspace, digest_of, key_of

VERSION = 2
LONGEST_S = 7200  # three batteries
MAX_SUBTITLE_BYTES = 200_000_000
WHOLE_SHARE = 0.95  # of the frames that the header states, which is an estimate
JPEG = (cv2.IMWRITE_JPEG_QUALITY, 96)
FOCAL_SIGMA = 0.2  # a video is often cropped from the sensor
PLAUSIBLE_EQUIVALENT_MM = (10, 400)


@dataclass(frozen=True)
class Clip:
    name: str
    path: Path
    frames: int  # that can be decoded
    motion: Motion
    photos: list[Photo]
    subtitle_file: Path | None
    notes: list[str]

    @property
    def numbers(self) -> list[int]:
        """Of its photos among the frames."""
        return [int(photo.path.stem) for photo in self.photos]


def open_video(path: Path) -> cv2.VideoCapture:
    return cv2.VideoCapture(os.fspath(path), cv2.CAP_FFMPEG)


def extract(path: Path, folder: Path, spacing: Spacing, runner: Runner) -> None:
    """Write the frames, and `frames.json` with their times and the picture's motion."""
    video, step, times_s, motion = open_video(path), "Choosing frames", {}, Motion()
    stated, rate = max(1, int(video.get(cv2.CAP_PROP_FRAME_COUNT))), video.get(cv2.CAP_PROP_FPS)
    if rate > 0 and stated / rate > LONGEST_S:
        raise InputError(f"{path} runs for over {LONGEST_S // 3600} hours. Cut out the part that shows the structure.")
    read = 0

    def numbers() -> Iterator[int]:
        nonlocal read
        for read in count():
            runner.progress(step, min(read, stated - 1), stated)
            yield read

    size_px = (0, 0)
    for frame in sharpest_frames(video, numbers(), spacing, motion):
        (folder / f"{frame.number:06d}.jpg").write_bytes(cv2.imencode(".jpg", frame.pixels, JPEG)[1])
        times_s[f"{frame.number:06d}.jpg"], size_px = frame.time_s, frame.pixels.shape[1::-1]
    video.release()
    runner.progress(step, stated, stated)
    if not times_s:
        cause = "shows nothing that could be matched" if read else "is cut off, or is no video that can be decoded"
        raise InputError(f"{path} {cause}. Copy it from the camera again, or convert it to H.264 in an MP4 file.")
    listing = {"size_px": size_px, "times_s": times_s, "read": read, "stated": stated, "motion": asdict(motion)}
    (folder / "frames.json").write_text(json.dumps(listing))


def subtitles_of(path: Path) -> tuple[Path | None, Subtitles | None, list[str]]:
    beside = [file for file in sorted(path.parent.iterdir()) if file.name.casefold() == f"{path.stem}.srt".casefold()]
    if not beside or not beside[0].is_file():
        return None, None, [f"{path.name} has no positions: there is no {path.stem}.srt beside it."]
    if beside[0].stat().st_size > MAX_SUBTITLE_BYTES:
        raise InputError(
            f"{beside[0]} is over {MAX_SUBTITLE_BYTES // 10**6} MB, too large for subtitles. Move it away."
        )
    subtitles = Subtitles.read(beside[0])
    if not subtitles.located:
        return beside[0], subtitles if subtitles.cues else None, [f"{beside[0].name} holds no position with a height."]
    notes = [f"The heights in {beside[0].name} are counted from the take-off point."] * subtitles.located[
        0
    ].from_take_off
    return beside[0], subtitles, notes


def clip_of(name: str, path: Path, folder: Path) -> Clip:
    listing, (subtitle_file, subtitles, notes) = json.loads((folder / "frames.json").read_bytes()), subtitles_of(path)
    if listing["read"] < WHOLE_SHARE * listing["stated"]:
        notes.append(f"{name} breaks off after {listing['read']} of its {listing['stated']} frames. Copy it again.")
    photos, size_px = [], tuple(listing["size_px"])
    for file, time_s in listing["times_s"].items():
        equivalent_mm = subtitles.nearest(time_s).equivalent_mm or 0 if subtitles else 0
        known = PLAUSIBLE_EQUIVALENT_MM[0] <= equivalent_mm <= PLAUSIBLE_EQUIVALENT_MM[1]
        photo = Photo(
            name=f"{name}/{file}",
            path=folder / file,
            digest=digest_of(folder / file),
            stored_size_px=size_px,
            orientation=1,
            lens=repr((name, equivalent_mm)),
            focal_px=equivalent_mm / FULL_FRAME_DIAGONAL_MM * math.hypot(*size_px) if known else None,
            calibration=None,
            fix=subtitles.fix(time_s) if subtitles else None,
            gimbal=subtitles.gimbal(time_s) if subtitles else None,
            focal_sigma=FOCAL_SIGMA,
            taken=subtitles.taken(time_s) if subtitles else None,
        )
        photos.append(photo)
    return Clip(name, path, listing["read"], Motion(**listing["motion"]), photos, subtitle_file, notes)


def read_videos(videos: Mapping[str, Path], workspace: Workspace, runner: Runner, *, in_3d: bool) -> list[Clip]:
    spacing = SPACING_3D if in_3d else SPACING_2D
    folders = {
        name: workspace.result("frames", key_of(VERSION, digest_of(path), spacing)) for name, path in videos.items()
    }
    for name, folder in folders.items():
        if not folder.exists():
            with workspace.writing(folder) as draft:
                draft.mkdir()
                extract(videos[name], draft, spacing, runner)
    workspace.keep_only("frames", (folder.name for folder in folders.values()))
    return [clip_of(name, videos[name], folder) for name, folder in folders.items()]


def publish_frames(clips: Sequence[Clip], workspace: Workspace) -> None:
    """To the output folder, where control points can be marked in them."""
    with workspace.writing(workspace.frames) as draft:
        for clip in clips:
            shutil.copytree(clip.photos[0].path.parent, draft / clip.name, ignore=shutil.ignore_patterns("*.json"))
