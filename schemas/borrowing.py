"""Settings that a library has only for the whole process, and that a host must get back as they were."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import wraps
from typing import ParamSpec

Arguments = ParamSpec("Arguments")


def borrowed(change: Callable[Arguments, Iterator[None]]) -> Callable[Arguments, AbstractContextManager[None]]:
    """As `contextmanager`, for blocks that overlap in threads: the first changes it, and the last restores it."""
    lock, undoing, users = threading.Lock(), ExitStack(), 0

    @contextmanager
    @wraps(change)
    def block(*arguments: Arguments.args, **options: Arguments.kwargs) -> Iterator[None]:
        nonlocal users
        with lock:
            if not users:
                undoing.enter_context(contextmanager(change)(*arguments, **options))
            users += 1
        try:
            yield
        finally:
            with lock:
                users -= 1
                if not users:
                    undoing.close()

    return block


@contextmanager
def environment_default(name: str, value: str) -> Iterator[None]:
    """For the block, unless the user has set it."""
    is_ours = name not in os.environ
    os.environ.setdefault(name, value)
    try:
        yield
    finally:
        if is_ours:
            os.environ.pop(name, None)
