"""What each worker is asked before it gets work."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from twin_plugin.installation import code_key

GPU = "GPU"  # the resource by which Dask's users usually mark them


@dataclass(frozen=True)
class Answer:
    code: str
    unseen: list[Path]
    has_gpu: bool


def has_cuda() -> bool:
    import torch

    return torch.cuda.is_available()


async def answer(paths: list[Path], for_gpu: bool, dask_worker: Any) -> Answer:
    """A worker with a GPU takes the resource, unless it was started with it."""
    if for_gpu and GPU not in dask_worker.state.total_resources and await asyncio.to_thread(has_cuda):
        await dask_worker.set_resources(**{GPU: 1})
    unseen = [path for path in paths if not path.exists()]
    return Answer(code_key(), unseen, bool(dask_worker.state.total_resources.get(GPU)))
