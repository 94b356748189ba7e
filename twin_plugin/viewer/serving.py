"""The server's life: on loopback only, and with the deliverables up to date when it ends."""

import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from werkzeug.serving import WSGIRequestHandler, make_server

from schemas.errors import InputError
from schemas.workspace import Workspace
from twin_plugin.jobs.running import settle
from twin_plugin.viewer.desk import Desk
from twin_plugin.viewer.routes import app_of

LOOPBACK = "127.0.0.1"


class Quiet(WSGIRequestHandler):
    timeout = 60

    def log(self, *_: object) -> None:
        """Nothing is printed."""


@contextmanager
def serving(workspace: Workspace, photos: Sequence[Path], port: int) -> Iterator[str]:
    settle(workspace)
    desk, stopped = Desk(workspace, photos), threading.Event()
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"--port {port} cannot be used ({error}). Leave it out, or choose another.") from None
    with listener:
        server = make_server(LOOPBACK, port, app_of(desk), threaded=True, request_handler=Quiet, fd=listener.fileno())
        threads = [
            threading.Thread(target=server.serve_forever, args=(0.1,)),
            threading.Thread(target=desk.keep_written, args=(stopped,)),
        ]
        for thread in threads:
            thread.start()
        try:
            yield f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        finally:
            server.shutdown()
            stopped.set()
            for thread in threads:
                thread.join()
            desk.write()
    if desk.fault:
        raise InputError(
            f"{desk.fault}\nThe decisions are saved. Then run 'cracktwin export' to bring the files up to date."
        )
