"""How a stage spreads its work and says how far it is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Called with the step's name, the items done and the items in all.
Progress = Callable[[str, int, int], None]


def silent(step: str, done: int, total: int) -> None:
    """The progress callback that shows nothing."""


class Cluster(Protocol):
    """Other machines, which see the same files."""

    def map(self, work: Callable[[Item], Result], items: Sequence[Item], /) -> Iterator[Result]: ...

    def for_networks(self, device: str, weights: Path | None) -> "Cluster":
        """The workers with a GPU, if there are any and `device` allows them."""


@dataclass(frozen=True)
class Runner:
    executor: Executor
    workers: int
    progress: Progress = silent
    cluster: Cluster | None = None

    def map(self, step: str, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """`work` for each item, in this process, in order."""
        return list(self.track(step, self.executor.map(work, items), len(items)))

    def spread(self, step: str, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """As `map`, on the cluster if there is one. So all must pickle, and doing an item twice must do no harm."""
        return list(self.track(step, (self.cluster or self.executor).map(work, items), len(items)))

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
