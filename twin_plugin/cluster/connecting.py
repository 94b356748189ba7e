"""From a scheduler's address to a cluster that has a worker."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from distributed import Client, Security
from distributed.comm import connect
from distributed.utils import silence_logging_cmgr

from schemas.borrowing import borrowed
from schemas.errors import ClusterError
from schemas.workspace import Workspace
from twin_plugin.cluster.client import DaskCluster
from twin_plugin.cluster.parcels import forget_parcel
from twin_plugin.jobs.calls import Call

CONNECTING_S = 10


@borrowed
def quiet_dask() -> Iterator[None]:
    """It warns on standard error of what it then mends, or what we report."""
    with silence_logging_cmgr(logging.CRITICAL):
        yield


async def greet(address: str) -> None:
    """A client would wait for ever at a port that accepts it and stays silent, as the dashboard's does."""
    async with asyncio.timeout(CONNECTING_S):
        await (await connect(address, CONNECTING_S, **Security().get_connection_args("client"))).close()


def client_of(address: str) -> Client:
    try:
        if not address.strip():  # Dask would look for a scheduler in its own settings
            raise ValueError("it is empty")
        with ThreadPoolExecutor(1) as apart:  # a notebook's thread runs a loop already
            apart.submit(asyncio.run, greet(address)).result()
        return Client(address, timeout=CONNECTING_S, set_as_default=False, name="cracktwin")
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        cause = str(error).partition("\n")[0][:200] or "no scheduler answers there"
        raise ClusterError(
            f"--scheduler {address[:80]} cannot be reached ({cause}). Give the address that 'dask scheduler' printed."
        ) from None


@contextmanager
def connected(address: str, workspace: Workspace, inputs: Sequence[Path], call: Call) -> Iterator[DaskCluster]:
    """Once it has a worker. A fresh folder shows that the workers see this very disk."""
    with quiet_dask(), client_of(address) as client, workspace.scratch() as fresh:
        cluster = DaskCluster(client, address, workspace, [path.absolute() for path in (*inputs, fresh)], call.check)
        with cluster.connection():
            call.progress("Waiting for a worker", 0, 1)
            cluster.waited_for(cluster.is_staffed)
            call.progress("Waiting for a worker", 1, 1)
        try:
            yield cluster
        finally:
            with suppress(Exception):  # it only frees their memory
                client.run(forget_parcel, on_error="ignore")
