"""From the paths that a user gives to files, and from a file to a photo or the reason why it is left out."""

import os
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL import Image, UnidentifiedImageError

from schemas.errors import InputError
from schemas.layout import RECEIPTS, WORK_FOLDER
from schemas.photos.metadata import Metadata
from schemas.photos.photo import Photo
from schemas.photos.pixels import open_photo, orientation_of
from schemas.workspace import Workspace, digest_of

MAX_FILES = 100_000  # twenty times a whole bridge: more means that the wrong folder was named
MAX_NESTING = 50
MAX_PHOTO_BYTES = 2_000_000_000
MAX_PHOTO_PIXELS = 160_000_000  # the largest survey cameras have 150 megapixels
VIDEO_SUFFIXES = {".mp4", ".mov", ".avi", ".mkv", ".m4v"}
RAW_SUFFIXES = {".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".rw2", ".orf"}
LONGEST_NAME_BYTES = 251
DAMAGED = "cut off or damaged: copy it from the camera again"
UNREAD = "could not be read"
TOO_LARGE = f"larger than {MAX_PHOTO_PIXELS // 10**6} megapixels: split it"


def results_in(folder: Workspace) -> set[str]:
    """Folders named frames or review are the user's own, unless a run has used them."""
    has_frames = (folder.work / "frames").exists() or folder.frames.name in folder.listed_receipts()
    is_used = {folder.frames: has_frames, folder.review: folder.decisions.exists() or folder.tape.exists()}
    return {path.name for path in (*folder.outputs, *folder.others) if is_used.get(path, True)}


def files_below(folder: Path) -> Iterator[Path]:
    """Every file and each folder that cannot be read, but for hidden folders and the results of earlier runs."""
    closed: list[OSError] = []
    visited = set()
    for parent, folders, files in os.walk(folder, onerror=closed.append, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        if len(Path(parent).relative_to(folder).parts) > MAX_NESTING:
            raise InputError(f"{folder} holds folders nested over {MAX_NESTING} deep. Name the folder of one flight.")
        ours = results_in(Workspace(Path(parent))) if WORK_FOLDER in folders or RECEIPTS in files else set()
        folders[:] = sorted(name for name in folders if name not in ours and not name.startswith("."))
        yield from (Path(parent, name) for name in files if name not in ours)
    yield from (Path(error.filename) for error in closed)


def find_photo_files(sources: Sequence[Path]) -> dict[str, Path]:
    """Each file by its name: its path below the deepest folder that holds all of `sources`."""
    if not sources:
        raise InputError("No photos were given. Name a folder of photos, or the files.")
    paths = [Path(os.path.abspath(source)) for source in sources]
    files: set[Path] = set()
    for source, path in zip(sources, paths, strict=True):
        if not path.exists():
            raise InputError(f"{source} does not exist. Check the path of the photos.")
        for file in files_below(path) if path.is_dir() else [path]:
            files.add(file)
            if len(files) > MAX_FILES:
                raise InputError(f"{source} holds more than {MAX_FILES:,} files. Name the folder of one flight.")
    root = os.path.commonpath([path if path.is_dir() else path.parent for path in paths])
    return dict(sorted((file.relative_to(root).as_posix(), file) for file in files))


def reason_by_name(path: Path) -> str | None:
    if path.name.startswith(".") or path.name.lower() in ("thumbs.db", "desktop.ini"):
        return "a hidden or system file"
    if path.suffix.lower() in VIDEO_SUFFIXES:
        return "a video among photos: name the file itself to use it"
    if path.suffix.lower() in RAW_SUFFIXES:
        return "a raw file: develop it to JPEG or TIFF"
    if len(os.fsencode(path.name)) > LONGEST_NAME_BYTES:
        return "its name is too long to add '.png' to: shorten it"
    if not os.path.isfile(path):
        return "not a plain file, a link to nothing, or closed to this user"
    return (
        f"over {MAX_PHOTO_BYTES // 10**9} GB, too large for a photo" if path.stat().st_size > MAX_PHOTO_BYTES else None
    )


def is_whole_heif(path: Path) -> bool:
    """Whether its boxes end where the file does. The decoder paints what is missing green, without a word."""
    size, at = path.stat().st_size, 0
    with path.open("rb") as file:
        while at + 8 <= size:
            file.seek(at)
            short, _, long = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
            at += max(8, long if short == 1 else short or size - at)
    return at <= size


def read_photo(file: tuple[str, Path]) -> Photo | str:
    """The photo, or the reason why the file cannot be used."""
    name, path = file
    if name != (printable := name.encode(errors="replace").decode()):
        return f"its name is not valid Unicode: rename {printable}"
    if reason := reason_by_name(path):
        return reason
    try:
        with open_photo(path) as image:
            if image.width * image.height > MAX_PHOTO_PIXELS:
                return TOO_LARGE
            if image.mode in ("I", "F"):
                return "32 bits for each pixel: save it with 8 or 16"
            if image.format == "HEIF" and not is_whole_heif(path):
                return DAMAGED
            metadata = Metadata.of(image)
            image.draft("L", (1, 1))
            image.load()  # only decoding to the end shows that a file is whole
            orientation = orientation_of(image)
    except UnidentifiedImageError:
        return "not a JPEG, PNG, TIFF, HEIC, WebP or BMP photo, or a damaged one"
    except Image.DecompressionBombError:
        return TOO_LARGE
    except Exception as error:  # decoders raise all kinds on damaged files, and one such file must not end the run
        return f"{UNREAD} ({error.strerror})" if isinstance(error, OSError) and error.errno else DAMAGED
    if metadata.is_thermal():
        return "a thermal image"
    if metadata.is_screenshot(path.name):
        return "a screenshot"
    return Photo(
        name=name,
        path=path,
        digest=digest_of(path),
        stored_size_px=metadata.size_px,
        orientation=orientation,
        lens=metadata.lens(),
        focal_px=metadata.focal_px(),
        calibration=metadata.calibration(),
        fix=metadata.fix(),
        gimbal=metadata.gimbal(),
        taken=metadata.taken(),
    )
