"""`cracks.bcf`: BCF 2.1, with a topic for each crack."""

import io
import uuid
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from schemas.arrays import Array
from schemas.inspection import Crack, Host, Inspection
from twin_plugin.exporters.bands import band_of
from twin_plugin.exporters.markup import XML_SCHEMA, Node, document, node
from twin_plugin.exporters.viewpoints import FIELD_DEG, Viewpoint
from twin_plugin.exporters.wording import crack_words, kind_words, place_words, words

AUTHOR, TOPIC_TYPE, UNGRADED = "CrackTwin", "Crack", "not graded"
VIEWPOINT, SNAPSHOT, EXTENSIONS = "viewpoint.bcfv", "snapshot.png", "extensions.xsd"


def priority_of(crack: Crack) -> str:
    return crack.grade.label if crack.grade else UNGRADED


def labels_of(crack: Crack) -> list[str]:
    labels = [band_of(crack).name, *map(words, filter(None, (crack.change, crack.review.status)))]
    return list(
        dict.fromkeys(labels + ["on no element"] * (not crack.host_guids) + ["unconfirmed"] * (not crack.confirmed))
    )


def vector(tag: str, values: Array) -> Node:
    return node(tag, [node(axis, f"{value:.6f}") for axis, value in zip("XYZ", values, strict=True)])


@dataclass(frozen=True)
class Topics:
    inspection: Inspection
    project_guid: str
    less_m: Array  # from the record's frame to the IFC file's world

    @cached_property
    def hosts(self) -> dict[str, Host]:
        return {host.guid: host for host in self.inspection.hosts}

    def guid(self, crack: Crack, part: str) -> str:
        """The same in every inspection, so that importing the next one updates the topic."""
        return str(uuid.uuid5(self.inspection.structure_id, f"{part} {crack.ifc_guid}"))

    def markup(self, crack: Crack, index: int, has_snapshot: bool) -> Node:
        date = self.inspection.date
        clause = f" Graded by {crack.grade.clause}." if crack.grade else ""
        notes = "".join(f"\n{note}" for note in crack.review.notes)
        topic = [
            node("Title", f"{kind_words(crack)} {crack.id} {place_words(crack, self.hosts)}"),
            node("Priority", priority_of(crack)),
            node("Index", str(index)),
            *(node("Labels", label) for label in labels_of(crack)),
            node("CreationDate", f"{crack.history[0].date if crack.history else date}T12:00:00Z"),
            node("CreationAuthor", AUTHOR),
            node("ModifiedDate", f"{date}T12:00:00Z"),
            node("ModifiedAuthor", AUTHOR),
            node("Description", f"{date}: {crack_words(crack, self.hosts)}.{clause}{notes}"),
        ]
        status, files = "Open" if crack.stands else "Closed", [node("Viewpoint", VIEWPOINT)]
        parts = [
            node("Header", [node("File", [node("Filename", "model.ifc")], IfcProject=self.project_guid)]),
            node("Topic", topic, Guid=self.guid(crack, "topic"), TopicType=TOPIC_TYPE, TopicStatus=status),
            node("Viewpoints", files + [node("Snapshot", SNAPSHOT)] * has_snapshot, Guid=self.view_guid(crack)),
        ]
        return node("Markup", parts)

    def view_guid(self, crack: Crack) -> str:
        """A viewpoint may not change, so each inspection has its own."""
        return self.guid(crack, f"viewpoint {self.inspection.date}")

    def visualisation(self, crack: Crack, viewpoint: Viewpoint) -> Node:
        selected = [node("Component", IfcGuid=guid) for guid in (crack.ifc_guid, *crack.host_guids)]
        components = [node("Selection", selected), node("Visibility", DefaultVisibility="true")]
        camera = [
            vector("CameraViewPoint", viewpoint.eye_m - self.less_m),
            vector("CameraDirection", viewpoint.direction),
            vector("CameraUpVector", viewpoint.up),
            node("FieldOfView", str(FIELD_DEG)),
        ]
        parts = [node("Components", components), node("PerspectiveCamera", camera)]
        return node("VisualizationInfo", parts, Guid=self.view_guid(crack))

    def extensions(self) -> Node:
        """The values in use, which some programs will not import unless they are declared."""
        cracks = self.inspection.marks
        used = {
            "TopicType": [TOPIC_TYPE],
            "TopicStatus": ["Open", "Closed"],
            "TopicLabel": sorted({label for crack in cracks for label in labels_of(crack)}),
            "Priority": sorted({UNGRADED, *map(priority_of, cracks)}),
            "UserIdType": [AUTHOR],
        }
        types = [
            node(
                "xs:simpleType",
                [node("xs:restriction", [node("xs:enumeration", value=v) for v in values], base=name)],
                name=name,
            )
            for name, values in used.items()
        ]
        redefined = node("xs:redefine", types, schemaLocation="markup.xsd")
        return node("xs:schema", [redefined], **XML_SCHEMA)

    def files(self, viewpoints: Sequence[Viewpoint], snapshots: Mapping[str, bytes]) -> Iterator[tuple[str, bytes]]:
        yield "bcf.version", document(node("Version", [node("DetailedVersion", "2.1")], VersionId="2.1"))
        project = node("Project", [node("Name", "Crack inspection")], ProjectId=str(self.inspection.structure_id))
        yield "project.bcfp", document(node("ProjectExtension", [project, node("ExtensionSchema", EXTENSIONS)]))
        yield EXTENSIONS, document(self.extensions())
        for index, (crack, viewpoint) in enumerate(zip(self.inspection.marks, viewpoints, strict=True), start=1):
            folder = self.guid(crack, "topic")
            yield f"{folder}/markup.bcf", document(self.markup(crack, index, crack.id in snapshots))
            yield f"{folder}/{VIEWPOINT}", document(self.visualisation(crack, viewpoint))
            if crack.id in snapshots:
                yield f"{folder}/{SNAPSHOT}", snapshots[crack.id]

    def archive(self, viewpoints: Sequence[Viewpoint], snapshots: Mapping[str, bytes]) -> bytes:
        """`snapshots` are PNG files by the cracks' ids."""
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in self.files(viewpoints, snapshots):
                archive.writestr(name, content, zipfile.ZIP_STORED if name.endswith(SNAPSHOT) else zipfile.ZIP_DEFLATED)
        return file.getvalue()
