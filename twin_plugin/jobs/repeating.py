"""Whether an inspection would only repeat the last one. This is known from the files' stamps, before torch loads."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from schemas.errors import InputError
from schemas.inspection import Inspection, read_inspection
from schemas.photos import find_photo_files
from schemas.plugins import DETECTORS, EXPORTERS, offered
from schemas.workspace import Workspace, key_of
from twin_plugin.installation import code_key
from twin_plugin.jobs.calls import Call
from twin_plugin.jobs.commands import Options
from twin_plugin.jobs.running import holding
from twin_plugin.review.storing import check_exported

SIDE_SUFFIXES = (".mrk", ".srt")


def stamps(paths: Iterable[Path]) -> Iterator[tuple[object, ...]]:
    """Of files, and of all below folders. The time of the last change is one that no program can set back."""
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            with suppress(OSError):
                own = file.stat()
                yield os.path.abspath(file), own.st_size, own.st_mtime_ns, own.st_ctime_ns, own.st_ino


def earlier_files(previous: Path) -> list[Path]:
    folder = Workspace(previous.parent if previous.is_file() else previous)
    return [previous if previous.is_file() else folder.record, folder.revisit, folder.evidence, folder.decisions]


def key_of_inputs(options: Options, logo: Path | None, workspace: Workspace, rest: object) -> str | None:
    """None with another program's cameras or another package's detector, whose files may lie anywhere."""
    is_foreign = options.model != "default" and options.model in offered(DETECTORS)
    if options.cameras or is_foreign or not all(map(os.path.exists, options.photos)):
        return None
    photos = find_photo_files(sources := [*map(Path, options.photos)])
    folders = sorted({source.parent for source in sources if not source.is_dir()})
    beside = [file for folder in folders for file in sorted(folder.glob("*")) if file.suffix.lower() in SIDE_SUFFIXES]
    model = options.model if os.path.isabs(options.model) else None
    named = [Path(own) for own in (options.ifc, options.control, options.grading, model, logo) if own]
    named = [path for path in named if path.is_file()]
    # Last year's model brings the inspection beside it.
    before = [Path(own) for own in (options.previous, options.ifc and os.path.dirname(options.ifc)) if own]
    earlier = [path for own in before if own.resolve() != workspace.root.resolve() for path in earlier_files(own)]
    entries = [entry for group in (EXPORTERS, DETECTORS) for entry in offered(group).values()]
    plugins = [(entry.name, entry.value, entry.dist and entry.dist.version) for entry in entries]
    read = stamps([*photos.values(), *beside, *named, *earlier, workspace.tape])
    return key_of(code_key(), plugins, options, logo, rest, list(read))


def key_of_run(workspace: Workspace, inputs: str) -> bytes:
    outputs = (*workspace.outputs, workspace.frames, workspace.review)
    return key_of(inputs, list(stamps(outputs))).encode()


def note_run(workspace: Workspace, inputs: str) -> None:
    workspace.write(workspace.last_run, key_of_run(workspace, inputs))


def repeated(workspace: Workspace, inputs: str, call: Call) -> Inspection | None:
    """The record, if neither the inputs nor the results have changed since it was written."""
    if not workspace.last_run.is_file():
        return None
    with holding(workspace), suppress(InputError):
        if workspace.last_run.read_bytes() == key_of_run(workspace, inputs):
            check_exported(workspace, record := read_inspection(workspace.record))  # for a decision during that run
            call.progress("Nothing has changed", 1, 1)
            return record
    return None
