"""Every check, each whatever became of those before it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from schemas.checkup import Checkup, Estimate, Finding
from schemas.errors import InputError
from schemas.notes import listed
from schemas.photos import find_photo_files, read_flight
from schemas.photos.flight import videos_among
from schemas.runner import Runner
from schemas.workspace import Workspace
from twin_plugin.doctor import machine
from twin_plugin.doctor.photos import photo_findings
from twin_plugin.jobs.calls import Call
from twin_plugin.jobs.running import check_several, local_runner


@dataclass
class Doctor:
    runner: Runner
    findings: list[Finding] = field(default_factory=list)
    estimate: Estimate | None = None
    can_run: bool = True

    def check(self, topic: str, findings: Iterable[Finding]) -> bool:
        try:
            self.findings.extend(findings)
        except InputError as error:
            words = str(error)
        except (ImportError, OSError, RuntimeError) as error:
            words = f"{' '.join(str(error).split())[:300]}. {machine.REINSTALL}"
        else:
            return True
        self.findings.append(Finding(topic=topic, words=words, status="fault"))
        return False

    def flight(self, sources: Sequence[Path], out: Path) -> Iterator[Finding]:
        files = find_photo_files(sources)
        if videos := videos_among(files, sources):
            words = f"{listed(list(videos))}: not checked, and no estimate is made. A run chooses the frames."
            yield Finding(topic="Videos", words=words, status="note")
            return
        flight = read_flight(listed([*map(str, sources)]), files, self.runner)
        yield from photo_findings(flight)
        check_several(flight)
        if self.can_run:
            from twin_plugin.doctor.estimating import cost_findings, estimate_for

            with self.runner.step("Trying a few photos"):
                self.estimate = estimate_for(flight.photos, self.runner.workers)
            yield from cost_findings(self.estimate, out)


def folder(out: Path, sources: Sequence[Path]) -> Iterator[Finding]:
    there = next(path for path in (out, *out.parents) if os.path.lexists(path))
    if not there.is_dir() or not os.access(there, os.W_OK):
        yield Finding(topic="Disk", words=f"{there} is no folder to write in. Choose another --out.", status="fault")
    elif out != Path.cwd():  # which only stands in for a folder that was not named
        Workspace(out).check_replaceable(Workspace(out).outputs, sources)


def examine(sources: Sequence[Path], out: Path, call: Call) -> Checkup:
    with local_runner(call) as runner:
        doctor = Doctor(runner)
        with runner.step("Loading the libraries"):
            doctor.can_run = doctor.check("Installed", machine.libraries())
            doctor.check("Optional", machine.extras())
            doctor.check("Machine", machine.processor())
            doctor.can_run &= doctor.check("GPU", machine.network())
        doctor.check("Disk", folder(out := out.absolute(), sources))
        if sources:
            doctor.check("Photos", doctor.flight(sources, out))
        return Checkup(findings=doctor.findings, estimate=doctor.estimate)
