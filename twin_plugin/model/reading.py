"""An IFC file's own bytes, checked to be whole, and the parsed model beside them."""

import hashlib
import re
import zipfile
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import ifcopenshell

from schemas.errors import InputError
from twin_plugin.model.nesting import MAX_NESTING, too_deep
from twin_plugin.model.step import BEYOND_ASCII, escaped

MAX_BYTES = 2_000_000_000  # unpacked
SCHEMAS = ("IFC2X3", "IFC4", "IFC4X3")
SHORT_SCHEMA_NAME = re.compile(r"FILE_SCHEMA\s*\(\s*\(\s*'(IFC4X3(?:_ADD1|_TC1)?)'", re.IGNORECASE)
EXPORT_AGAIN = "export or copy it again."


@dataclass(frozen=True)
class IfcSource:
    path: Path
    content: bytes
    parsed: ifcopenshell.file

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @cached_property
    def has_been_inspected(self) -> bool:
        """Whether it may hold cracks or property sets of ours."""
        return re.search(rb"'Crack(?:Twin_| C-)", self.content) is not None

    @property
    def project(self) -> ifcopenshell.entity_instance:
        return self.parsed.by_type("IfcProject")[0]


def unpacked(path: Path) -> bytes:
    too_large = InputError(f"{path} is over {MAX_BYTES // 10**9} GB unpacked. Export only the part that was inspected.")
    if path.suffix.lower() not in (".ifczip", ".zip"):
        if path.stat().st_size > MAX_BYTES:
            raise too_large
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        models = [m for m in archive.infolist() if m.filename.lower().endswith(".ifc") and "__MACOSX" not in m.filename]
        if len(models) != 1:
            raise InputError(f"{path} holds {len(models)} .ifc files. Unpack it and name the one to use.")
        if models[0].file_size > MAX_BYTES:
            raise too_large
        return archive.read(models[0])


def parse(path: Path, content: bytes) -> IfcSource:
    """`path` names the content in messages."""
    if b"ISO-10303-21" not in content[:4096]:
        raise InputError(f"{path} is not an IFC file in the STEP format. Export the model as .ifc or .ifczip.")
    if b"END-ISO-10303-21" not in content[content.rfind(b"ENDSEC") :] or content.count(b"ENDSEC") < 2:
        line = content.rstrip().count(b"\n") + 1
        raise InputError(
            f"{path} ends in the middle, at line {line:,}. It was probably cut off while being copied: {EXPORT_AGAIN}"
        )
    # The parser drops characters beyond ASCII and knows IFC4X3 by its full name only. Neither change is written back.
    text = content[content.index(b"ISO-10303-21") :].decode(errors="replace")
    text = text if text.isascii() else BEYOND_ASCII.sub(escaped, text)
    if short_name := SHORT_SCHEMA_NAME.search(text, 0, text.find("ENDSEC", text.find("FILE_SCHEMA"))):
        text = f"{text[: short_name.start(1)]}IFC4X3_ADD2{text[short_name.end(1) :]}"
    try:
        parsed = ifcopenshell.file.from_string(text)
        schema, projects = parsed.schema, parsed.by_type("IfcProject")
    except (ifcopenshell.Error, RuntimeError) as error:
        stated = re.search(r"FILE_SCHEMA\W+(\w+)", text)
        cause = f"{error}; its schema is {stated[1] if stated else 'not stated'}"
        raise InputError(f"{path} cannot be read ({cause}). Export it as one of {', '.join(SCHEMAS)}.") from None
    if schema not in SCHEMAS:
        raise InputError(f"{path} has the schema {schema}. Export it as one of {', '.join(SCHEMAS)}.")
    if not projects:
        raise InputError(f"{path} has no IfcProject, so its units are unknown: {EXPORT_AGAIN}")
    if nameless := next((product for product in parsed.by_type("IfcProduct") if not product.GlobalId), None):
        raise InputError(f"{path}: #{nameless.id()} has no GlobalId, which every element needs. Export it again.")
    if number := too_deep(parsed):
        raise InputError(
            f"{path}: #{number} refers to itself, or is nested over {MAX_NESTING:,} deep. Export it again."
        )
    return IfcSource(path, content, parsed)


def read_ifc(path: Path) -> IfcSource:
    try:
        return parse(path, unpacked(path))
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Check the path given to --ifc.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{path} cannot be unpacked ({error}). It may be cut off: {EXPORT_AGAIN}") from None
