"""How a stage spreads its work and says how far it is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Called with the step's name, the items done and the items in all.
Progress = Callable[[str, int, int], None]


def silent(step: str, done: int, total: int) -> None:
    """The progress callback that shows nothing."""


@dataclass(frozen=True)
class Runner:
    executor: Executor
    workers: int
    progress: Progress = silent

    def map(self, step: str, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """`work` for each item, on the executor, in order."""
        return list(self.track(step, self.executor.map(work, items), len(items)))

    def track(self, step: str, items: Iterable[Item], total: int) -> Iterator[Item]:
        self.progress(step, 0, total)
        for done, item in enumerate(items, start=1):
            yield item
            self.progress(step, done, total)

    @contextmanager
    def step(self, step: str) -> Iterator[None]:
        """A step that has no items to count."""
        self.progress(step, 0, 1)
        yield
        self.progress(step, 1, 1)
