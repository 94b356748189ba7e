"""Who a scheduler's workers are, and a step's tasks from start to end."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from distributed import Future, KilledWorker
from distributed.comm import CommClosedError

from schemas.errors import ClusterError, CrackTwinError
from schemas.runner import Item, Result
from schemas.workspace import Workspace
from twin_plugin.cluster.census import AGAIN, GPU, INSTALL, enlist
from twin_plugin.cluster.parcels import do_part, write_parcel
from twin_plugin.installation import code_key

POLL_S, ASK_AGAIN_S = 1.0, 20
PATIENCE_S = 120  # for a worker to come, or to come back
TASKS_A_THREAD = 32  # enough to keep all busy to the end, and few enough to cost nothing
GPU_SHARE = 2**-6  # of the resource, for a task: a worker's threads share its GPU
UNLOADABLE = ("No module named", "deserialization of the task graph")


@dataclass(frozen=True)
class DaskCluster:
    client: Any
    address: str
    workspace: Workspace
    shared: list[Path]  # that every worker must see
    check: Callable[[], None]  # raises once the caller has cancelled
    for_gpu: bool = False
    has_gpu: dict[str, bool] = field(default_factory=dict)  # by the addresses of the workers that were questioned

    def threads(self) -> dict[str, int]:
        """Of each worker that can take this work."""
        threads, asked = self.client.nthreads(), (enlist, code_key(), self.shared, self.for_gpu)
        for worker in threads.keys() - self.has_gpu.keys():
            with suppress(OSError, KeyError):  # it has just died
                self.has_gpu.update(self.client.run(*asked, workers=[worker]))
        return {own: threads[own] for own, gpu in self.has_gpu.items() if own in threads and (gpu or not self.for_gpu)}

    def waited_for(self, is_done: Callable[[], bool]) -> None:
        """`is_done` takes a moment to say no."""
        staffed_s = asked_s = time.monotonic()
        while not is_done():
            self.check()
            if time.monotonic() - asked_s > ASK_AGAIN_S:  # one may have started anew at the same address
                self.has_gpu.clear()
                asked_s = time.monotonic()
            if self.threads():
                staffed_s = time.monotonic()
            elif time.monotonic() - staffed_s > PATIENCE_S:
                raise ClusterError(
                    f"--scheduler {self.address} has had no worker{' with a GPU' * self.for_gpu} for {PATIENCE_S} s. "
                    f"Start one with 'dask worker {self.address}', and {AGAIN}"
                )

    def is_staffed(self) -> bool:
        if not (threads := self.threads()):
            time.sleep(POLL_S)
        return bool(threads)

    def for_networks(self, device: str, weights: Path | None) -> "DaskCluster":
        shared = [*self.shared, *([weights.absolute()] if weights else [])]
        with_gpu = replace(self, shared=shared, for_gpu=device != "cpu", has_gpu={})
        with self.connection():
            if with_gpu.threads():
                return with_gpu
        if device == "cuda":
            raise ClusterError(f"--device cuda cannot be used: no worker of {self.address} has a GPU. Leave it out.")
        return replace(with_gpu, for_gpu=False)

    @contextmanager
    def connection(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise ClusterError(
                f"One task has killed several workers of {self.address}, at last {error.last_worker.address}. "
                f"Give each more memory or fewer threads, and {AGAIN}"
            ) from None
        except CrackTwinError:
            raise
        except Exception as error:  # Dask passes on some as plain exceptions, with the cause in their text
            if isinstance(error, ImportError) or any(words in str(error) for words in UNLOADABLE):
                raise ClusterError(f"A machine of {self.address} cannot load CrackTwin. {INSTALL}") from None
            if self.client.status == "running" and not isinstance(error, CommClosedError | CancelledError):
                raise
            raise ClusterError(f"--scheduler {self.address} has gone. Start it and its workers, and {AGAIN}") from None

    def map(self, work: Callable[[Item], Result], items: Sequence[Item], /) -> Iterator[Result]:
        with self.workspace.scratch() as folder, self.connection():
            write_parcel(parcel := folder.absolute() / "parcel", (work, items))
            size = math.ceil(len(items) / (TASKS_A_THREAD * sum(self.threads().values()) or TASKS_A_THREAD)) or 1
            parts = [range(len(items))[start : start + size] for start in range(0, len(items), size)]
            task = partial(do_part, code_key(), self.shared, parcel)
            resources = {GPU: GPU_SHARE} if self.for_gpu else None
            waiting = self.client.map(task, parts, key="cracktwin", pure=False, resources=resources)[::-1]
            try:
                while waiting:
                    yield from self.result_of(waiting.pop())
            finally:
                waiting.clear()  # the scheduler drops a task that nobody holds

    def result_of(self, future: Future[list[Result]]) -> list[Result]:
        results: list[list[Result]] = []

        def is_done() -> bool:
            try:
                results.append(future.result(POLL_S))
            except TimeoutError:
                if future.status == "error":  # the task's own
                    raise future.exception() from None
            return bool(results)

        self.waited_for(is_done)
        return results[0]
