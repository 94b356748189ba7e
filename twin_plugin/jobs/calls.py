"""What a caller brings to any job: who is told of its progress, how it is stopped, and where it runs."""

from dataclasses import dataclass, replace
from typing import Protocol

from schemas.errors import Cancelled
from schemas.runner import Progress, silent


class Flag(Protocol):
    """Such as `threading.Event`."""

    def is_set(self) -> bool: ...


@dataclass(frozen=True)
class Call:
    tell: Progress = silent
    cancel: Flag | None = None
    scheduler: str | None = None

    def check(self) -> None:
        if self.cancel is not None and self.cancel.is_set():
            raise Cancelled("Cancelled. The same call goes on from here.")

    def progress(self, step: str, done: int, total: int) -> None:
        self.tell(step, done, total)
        self.check()

    def prefixed(self, name: str) -> "Call":
        return replace(self, tell=lambda step, done, total: self.tell(f"{name}: {step}", done, total))
