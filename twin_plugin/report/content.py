"""All that the report says, once, for the page, the PDF and the drawings."""

from dataclasses import dataclass
from functools import cached_property

from schemas.inspection import Crack, Host, Inspection
from schemas.review import Heading
from twin_plugin.basis import Basis
from twin_plugin.exporters.wording import words
from twin_plugin.grading.grades import severity
from twin_plugin.maps.choosing import Cartographer
from twin_plugin.maps.drawings import Drawing, drawings_of
from twin_plugin.report.colours import Swatch, by_grade, by_width
from twin_plugin.report.sections import Section, Writer
from twin_plugin.report.units import Gauge


@dataclass(frozen=True)
class Report:
    basis: Basis
    record: Inspection
    heading: Heading

    @cached_property
    def gauge(self) -> Gauge:
        return Gauge(self.heading.units, self.record.frame.kind != "unscaled")

    @cached_property
    def writer(self) -> Writer:
        return Writer(self.record, self.gauge)

    @cached_property
    def hosts(self) -> dict[str, Host]:
        return {host.guid: host for host in self.record.hosts}

    @property
    def title(self) -> str:
        return self.heading.project or " ".join(self.basis.setting.name.split())[:200] or "Crack inspection"

    @cached_property
    def is_graded(self) -> bool:
        return any(crack.grade for crack in self.record.cracks)

    def swatch_of(self, mark: Crack) -> Swatch:
        """On paper: by grade where there are grades."""
        return (by_grade if self.is_graded else by_width)(mark, self.heading.units)

    @cached_property
    def marks(self) -> list[Crack]:
        """The worst first."""

        def rank(mark: Crack) -> tuple[float, ...]:
            return mark.stands, mark.kind == "crack", severity(mark.grade) if mark.grade else -1, mark.max_width_mm or 0

        return sorted(self.record.marks, key=rank, reverse=True)

    @cached_property
    def sections(self) -> list[Section]:
        writer, cracks = self.writer, [mark for mark in self.marks if mark.kind == "crack"]
        tables = [writer.elements(), *([writer.schedule(cracks)] if cracks else [])]
        return [Section("Summary", list(writer.findings())), *tables, *writer.not_inspected(), *writer.method()]

    def label_of(self, mark: Crack) -> str:
        if not mark.stands or mark.kind != "crack":
            return f"{mark.id} {by_width(mark, self.heading.units).name}"
        width = [self.gauge.widest(mark, with_sigma=False)] * bool(mark.max_width_mm)
        change = [words(mark.change or "")] * (mark.change not in (None, "unchanged", "first_seen"))
        return " ".join([mark.id, *width, *(f"({own})" for own in change)])

    @cached_property
    def drawings(self) -> list[Drawing]:
        """What the inspector drew off every sheet gets one of its own, without an orthophoto."""
        basis, record = self.basis, self.record
        cartographer = Cartographer(record, basis.model, basis.setting.has_owner, basis.setting.pixel)
        more = cartographer.for_the_rest([mark for mark in record.marks if mark.review.drawn], basis.setting.sheets)
        return drawings_of(
            record, [*basis.setting.sheets, *more], {mark.id: self.label_of(mark) for mark in record.marks}
        )

    @cached_property
    def maps_of(self) -> dict[str, list[int]]:
        """The numbers of the maps that show each mark, by its id."""
        numbers: dict[str, list[int]] = {mark.id: [] for mark in self.record.marks}
        for drawing in self.drawings:
            for stroke in drawing.strokes:
                numbers[stroke.mark.id].append(drawing.number)
        return numbers
