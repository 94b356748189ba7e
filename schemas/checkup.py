"""What `cracktwin doctor` found."""

from typing import Literal

from schemas.record import Record


class Finding(Record):
    topic: str
    words: str
    status: Literal["ok", "note", "fault"] = "ok"
    """A fault would stop `inspect`."""


class Estimate(Record):
    """Of `inspect` on this machine alone."""

    photos: int
    minutes: float
    disk_gb: float
    memory_gb: float


class Checkup(Record):
    findings: list[Finding]
    estimate: Estimate | None = None

    @property
    def faults(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == "fault"]
