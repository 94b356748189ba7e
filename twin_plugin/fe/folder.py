"""A member's own output folder. What the engineer adds to it stays, and what they changed is not replaced."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from schemas.analysis import Analysis
from schemas.workspace import Workspace, key_of
from twin_plugin.fe.solid.member import Member

SUMMARY = "fe.json"
Content = bytes | Callable[[Path], None]


def folder_of(inspection: Workspace, member: Member, given_mesh: Path | None) -> Path:
    """GlobalIds may differ in letter case alone, and names need not differ at all."""
    name = member.name[:40] + (f" on {given_mesh.stem[:30]}" if given_mesh else "")
    words = re.findall("[a-z0-9]+", unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower())
    return inspection.analyses / "-".join([*words, key_of(sorted(part.guid for part in member.parts))[:6]])


def check_folder(folder: Workspace, depths: Iterable[str], inputs: Iterable[Path | None]) -> None:
    names = [SUMMARY, "report.html", "mesh.png", "deflection.png", "modes.png", "sound.inp", "sound.vtu"]
    each = ("cracked-{}.inp", "cracked-{}.vtu", "solved-{}.inp", "weakened-{}.inp", "weakened-{}.csv", "cracks-{}.stl")
    names += [name.format(depth) for name in each for depth in depths]
    folder.check_replaceable([folder.root / name for name in names], filter(None, inputs))


def write_folder(
    folder: Workspace, analysis: Analysis, files: Mapping[str, Content], kept: Iterable[Path | None]
) -> Analysis:
    """All is drafted before an earlier run's files go, and the summary is there only while the folder is whole."""
    analysis, inputs = analysis.but(files=sorted(files)), [path.resolve() for path in kept if path]
    with folder.scratch() as drafts:
        for name, content in (files := {**files, SUMMARY: analysis.model_dump_json(indent=1).encode()}).items():
            if isinstance(content, bytes):
                (drafts / name).write_bytes(content)
            else:
                content(drafts / name)
        for path in sorted(folder.root.iterdir(), key=lambda path: path.name != SUMMARY):
            if path.is_file() and path.resolve() not in inputs:
                folder.remove_own(path)
        for name in files:
            with folder.writing(folder.root / name) as draft:
                (drafts / name).replace(draft)
    return analysis
