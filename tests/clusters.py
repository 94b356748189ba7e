"""A scheduler and its workers as separate processes on loopback, started as the docs say."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from distributed import Client

DASK = (sys.executable, "-m", "dask")


@dataclass
class Loopback:
    folder: object
    stack: ExitStack
    address: str = ""
    workers: list = field(default_factory=list)

    def start(self, *arguments, core=None):
        log = self.stack.enter_context((self.folder / "log").open("ab"))
        command = [*DASK, *map(str, arguments), "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        pin = None if core is None else lambda: os.sched_setaffinity(0, {core})
        process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, preexec_fn=pin)
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        return process

    def add_worker(self, *options, core=None):
        options += ("--nthreads", 1, "--memory-limit", 0, "--no-nanny", "--local-directory", self.folder)
        self.workers.append(self.start("worker", self.address, *options, core=core))

    def wait_for_workers(self):
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(sum(worker.poll() is None for worker in self.workers), timeout=60)


@contextmanager
def loopback(folder):
    """With no worker yet. They run in `folder`, so a relative path means nothing to them."""
    folder.mkdir(parents=True)
    with ExitStack() as stack:
        cluster = Loopback(folder, stack)
        cluster.scheduler = cluster.start("scheduler", "--port", 0, "--scheduler-file", file := folder / "address.json")
        while not (file.exists() and file.read_text().endswith("}")):
            assert cluster.scheduler.poll() is None, (folder / "log").read_text()
            time.sleep(0.05)
        cluster.address = json.loads(file.read_text())["address"]
        yield cluster
