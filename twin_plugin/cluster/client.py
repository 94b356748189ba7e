"""The connection to a scheduler: who its workers are, and a step's tasks from start to end."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from distributed import Client, Future, KilledWorker
from distributed.comm import CommClosedError
from distributed.utils import silence_logging_cmgr

from schemas.borrowing import borrowed
from schemas.errors import ClusterError
from schemas.runner import Item, Result
from schemas.workspace import Workspace
from twin_plugin.cluster.census import AGAIN, GPU, INSTALL, enlist
from twin_plugin.cluster.parcels import do_part, forget_parcel, write_parcel
from twin_plugin.installation import code_key

CONNECTING_S, POLL_S, ASK_AGAIN_S = 10, 1.0, 20
PATIENCE_S = 120  # for a worker to come, or to come back
TASKS_A_THREAD = 32  # enough to keep all busy to the end, and few enough to cost nothing
GPU_SHARE = 2**-6  # of the resource, for a task: a worker's threads share its GPU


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
        except ImportError as error:
            raise ClusterError(f"A machine of {self.address} cannot load CrackTwin ({error}). {INSTALL}") from None
        except (CommClosedError, CancelledError, OSError, RuntimeError) as error:
            if "deserialization of the task graph" in str(error):
                raise ClusterError(f"The scheduler {self.address} cannot load CrackTwin. {INSTALL}") from None
            if self.client.status == "running" and not isinstance(error, CommClosedError | CancelledError):
                raise
            raise ClusterError(f"--scheduler {self.address} has gone. Start it again, and {AGAIN}") from None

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


@borrowed
def quiet_dask() -> Iterator[None]:
    """It warns on standard error of what it then mends, or what we report."""
    with silence_logging_cmgr(logging.CRITICAL):
        yield


def client_of(address: str) -> Client:
    try:
        if not address.strip():  # Dask would look for a scheduler in its own settings
            raise ValueError("it is empty")
        return Client(address, timeout=CONNECTING_S, set_as_default=False, name="cracktwin")
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise ClusterError(
            f"--scheduler {address[:80]} cannot be reached ({cause}). Give the address that 'dask scheduler' printed."
        ) from None


@contextmanager
def connected(
    address: str, workspace: Workspace, inputs: Sequence[Path], check: Callable[[], None]
) -> Iterator[DaskCluster]:
    """Once it has a worker. A fresh folder shows that the workers see this very disk."""
    with quiet_dask(), client_of(address) as client, workspace.scratch() as fresh:
        cluster = DaskCluster(client, address, workspace, [path.absolute() for path in (*inputs, fresh)], check)
        with cluster.connection():
            cluster.waited_for(cluster.is_staffed)
        try:
            yield cluster
        finally:
            with suppress(Exception):  # it only frees their memory
                client.run(forget_parcel, on_error="ignore")
