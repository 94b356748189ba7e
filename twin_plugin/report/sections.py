"""The report's prose and tables. They state the record's figures, and no verdict on the structure."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from schemas.assessment import GROWN, Element
from schemas.inspection import Crack, Inspection
from twin_plugin.exporters.wording import SCALE_SOURCES, counted, review_words, words
from twin_plugin.grading.grades import severity
from twin_plugin.report import prose
from twin_plugin.report.cards import host_words
from twin_plugin.report.units import NONE, Gauge

MOST_ROWS = 300
REASONS = {
    "not_seen": "not seen",
    "too_coarse": "photos too coarse",
    "too_fine_to_measure": "crack too fine to measure",
}


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: list[str]
    columns: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    text_columns: int = 1  # the others hold figures


def name_of(element: Element) -> str:
    return (element.name or element.ifc_class or element.guid) if element.guid else "On no element"


def cut(section: Section, where: str) -> Section:
    more = [f"The first {MOST_ROWS} of {len(section.rows):,} are listed. All are in {where}."] * (
        len(section.rows) > MOST_ROWS
    )
    return Section(
        section.title, section.paragraphs + more, section.columns, section.rows[:MOST_ROWS], section.text_columns
    )


@dataclass(frozen=True)
class Writer:
    record: Inspection
    gauge: Gauge

    @property
    def standing(self) -> list[Crack]:
        return [crack for crack in self.record.cracks if crack.stands]

    @property
    def widest(self) -> Crack | None:
        return max((c for c in self.standing if c.max_width_mm), key=lambda c: c.max_width_mm or 0, default=None)

    def figures(self) -> Iterator[tuple[str, str]]:
        standing, gauge = self.standing, self.gauge
        yield f"{len(standing):,}", "crack" if len(standing) == 1 else "cracks"
        if gauge.is_scaled:
            yield gauge.length(sum(crack.length_m or 0 for crack in standing)), "in all"
        if widest := self.widest:
            yield gauge.widest(widest, with_sigma=False), "at the widest"
        if self.record.previous:
            yield f"{sum(crack.change in ('new', *GROWN) for crack in standing):,}", "new or grown"
        if (whole := self.record.elements_coverage) and self.record.model_fit:
            yield f"{whole.share_inspected:.0%}", "of open faces inspected"
        elif whole and whole.area_m2:
            yield gauge.area(whole.area_m2 * whole.share_inspected), "inspected"

    def findings(self) -> Iterator[str]:
        record, gauge, standing = self.record, self.gauge, self.standing
        hosts, loose = {host.guid: host for host in record.hosts}, sum(not crack.host_guids for crack in standing)
        cracked = sum(bool(element.cracks and element.guid) for element in record.elements)
        where = f" on {counted(cracked, 'element')}" * bool(cracked and not loose)
        how_many = counted(len(standing), "crack") if standing else "no crack"
        found = f"The inspection of {record.date} records {how_many}{where}."
        found += f" Of these, {loose} {'lies' if loose == 1 else 'lie'} on no element, as in the ground." * bool(loose)
        if widest := self.widest:
            earlier = " when it was last seen" * (not widest.is_found)
            found += f" The widest is {widest.id} ({host_words(widest, hosts)}), at {gauge.widest(widest)}{earlier}."
        yield found + " The photos have no scale, so no length or width is given." * (not gauge.is_scaled)
        grades = sorted((crack.grade for crack in standing if crack.grade), key=severity, reverse=True)
        for clause in dict.fromkeys(grade.clause for grade in grades):
            own = [grade for grade in grades if grade.clause == clause]
            labels = "; ".join(
                f"{label} ({counted(count, 'crack')})" for label, count in Counter(grade.label for grade in own).items()
            )
            doubtful = sum(grade.straddles_mm is not None for grade in own)
            yield (
                f"By {clause}: {labels}."
                + f" {doubtful} may lie on either side of a limit, which a gauge would settle." * bool(doubtful)
            )
        if before := record.previous:
            counts = Counter(words(crack.change) for crack in record.cracks if crack.change)
            changes = ", ".join(f"{count} {change}" for change, count in counts.most_common())
            yield f"Since {before.date}: {changes or 'no change'}."
        if defects := Counter(words(defect.kind) for defect in record.defects if defect.stands):
            yield f"The inspector also outlined {' and '.join(counted(n, kind) for kind, n in defects.items())}."
        yield review_words(record)
        if record.elements_coverage and (finest_mm := record.elements_coverage.finest_width_mm):
            yield (
                f"Cracks from {gauge.width(finest_mm)} wide would have been found on nine tenths of what was "
                "inspected. Finer ones may have been missed."
            )

    def elements(self) -> Section:
        gauge, is_graded = self.gauge, any(element.worst_grade for element in self.record.elements)
        listed = [own for own in self.record.elements if own.cracks or (own.coverage and own.coverage.share_inspected)]
        rows = [
            [
                name_of(own),
                *[own.worst_grade.label if own.worst_grade else NONE] * is_graded,
                *(str(own.cracks), gauge.length(own.length_m if own.cracks else None), gauge.width(own.max_width_mm)),
                f"{own.coverage.share_inspected:.0%}" if own.coverage else NONE,
                gauge.width(own.coverage.finest_width_mm if own.coverage else None),
            ]
            for own in sorted(listed, key=lambda own: (not own.guid, -(own.max_width_mm or 0), -own.cracks))
        ]
        columns = ["Element", *["Worst grade"] * is_graded, "Cracks", "Length", "Widest", "Inspected", "Sure from"]
        return cut(Section("Elements", [prose.ON_ELEMENTS], columns, rows, 1 + is_graded), "elements.csv")

    def schedule(self, marks: list[Crack]) -> Section:
        gauge, hosts = self.gauge, {host.guid: host for host in self.record.hosts}
        texts: dict[str, list[str]] = {
            "Crack": [mark.id for mark in marks],
            "Element": [host_words(mark, hosts) for mark in marks],
            "Grade": [mark.grade.label if mark.grade else "" for mark in marks],
            "Change": [words(mark.change or "") for mark in marks],
            "Review": [mark.review.status or "" for mark in marks],
        }
        texts = {name: cells for name, cells in texts.items() if any(cells)}
        figures = {
            "Length": [gauge.length(m.length_m) for m in marks],
            "Widest": [gauge.widest(m, with_sigma=False) for m in marks],
        }
        columns = texts | (figures if gauge.is_scaled else {})
        rows = [list(row) for row in zip(*columns.values(), strict=True)]
        return cut(Section("Cracks, the worst first", [], list(columns), rows, len(texts)), "cracks.csv")

    def not_inspected(self) -> Iterator[Section]:
        record, gauge = self.record, self.gauge
        missed = [(own, own.coverage) for own in record.elements if own.coverage and own.guid and record.model_fit]
        areas = sorted(
            (((own.area_m2 or 0) * (1 - own.share_inspected), name_of(e), own) for e, own in missed),
            key=lambda row: -row[0],
        )
        rows = [
            [name, gauge.area(area_m2), f"{1 - own.share_inspected:.0%}"]
            for area_m2, name, own in areas
            if own.share_inspected < 0.995
        ]
        intro = (prose.NOT_SHOWN if rows else prose.ALL_SHOWN) if record.model_fit else prose.NO_MODEL
        yield cut(
            Section("What was not inspected", [intro], ["Element", "Area not inspected", "Share"] * bool(rows), rows),
            "elements.csv",
        )
        if reasons := Counter(REASONS[place.reason] for place in record.refly):
            causes = "; ".join(f"{reason}: {count}" for reason, count in reasons.items())
            yield Section(
                "Places to photograph again",
                [f"{counted(reasons.total(), 'place')} ({causes}). refly.csv says where to stand for each."],
            )

    def accuracy(self) -> Iterator[list[str]]:
        record, gauge = self.record, self.gauge
        yield ["Photos used", f"{sum(photo.used for photo in record.photos)} of {len(record.photos)}"]
        if record.camera_fit and (size := record.camera_fit.mm_per_px):
            yield [
                "One pixel covers",
                f"{gauge.width(size.typical)}, from {gauge.width(size.finest)} to {gauge.width(size.coarsest)}",
            ]
        sigma = record.frame.scale_sigma
        yield ["Scale", f"from {SCALE_SOURCES[record.frame.scale_source]}, to {sigma:.1%}" if sigma else "none"]
        if record.model_fit and record.model_fit.sigma_m is not None:
            yield ["Place in the model", f"to about {gauge.length(max(record.model_fit.sigma_m, 0.01))}"]
        if record.temperature_c is not None:
            yield ["Temperature", f"{record.temperature_c:g} °C"]

    def method(self) -> Iterator[Section]:
        paragraphs = [*prose.METHOD, *[prose.ON_GRADES] * any(crack.grade for crack in self.record.cracks)]
        yield Section("Method and accuracy", paragraphs, ["This inspection", ""], list(self.accuracy()), 2)
        if self.record.notes:
            yield Section("Remarks", self.record.notes)
