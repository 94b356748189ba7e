"""What a worker checks of itself before it takes work."""

import asyncio
import socket
from pathlib import Path
from typing import Any

from schemas.errors import ClusterError
from twin_plugin.installation import code_key

GPU = "GPU"  # the resource by which Dask's users usually mark them
AGAIN = "run the same command again: finished work is kept."
INSTALL = f"Install this very CrackTwin on every machine, start them again, and {AGAIN}"


def unseen(path: str) -> ClusterError:
    return ClusterError(
        f"A worker on {socket.gethostname()} does not see {path}. "
        "Put the photos, a --model file and --out in a folder that every machine has at the same path."
    )


def check_worker(code: str, shared: list[Path]) -> None:
    if code != code_key():
        raise ClusterError(f"A worker on {socket.gethostname()} has another version of CrackTwin. {INSTALL}")
    if missing := next((path for path in shared if not path.exists()), None):
        raise unseen(str(missing))


def has_cuda() -> bool:
    import torch

    return torch.cuda.is_available()


async def enlist(code: str, shared: list[Path], for_gpu: bool, dask_worker: Any) -> bool:
    """Whether it has a GPU. It then takes the resource, unless it was started with it."""
    check_worker(code, shared)
    if for_gpu and GPU not in dask_worker.state.total_resources and await asyncio.to_thread(has_cuda):
        await dask_worker.set_resources(**{GPU: 1})
    return bool(dask_worker.state.total_resources.get(GPU))
