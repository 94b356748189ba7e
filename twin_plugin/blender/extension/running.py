"""The installed command, running beside Blender."""

import json
import os
import signal
import subprocess
import textwrap
import threading
from collections.abc import Sequence
from pathlib import Path

LINE_LETTERS, SHOWN_LINES = 48, 14


class Run:
    def __init__(self, arguments: Sequence[str]) -> None:
        command = json.loads(Path(__file__).with_name("command.json").read_bytes())
        self.process = subprocess.Popen(
            [*command, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
        )
        self.lines = ["Starting"]
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()

    def read(self) -> None:
        for line in self.process.stdout or ():
            self.lines.append(line.rstrip())

    @property
    def status(self) -> int | None:
        """None while it runs."""
        return self.process.poll()

    def last_lines(self) -> list[str]:
        """While it runs, its latest step. Then the end of its summary, or its error."""
        lines = self.lines[-1:] if self.status is None else self.lines[-SHOWN_LINES:]
        return [part for line in lines for part in textwrap.wrap(line, LINE_LETTERS)][-SHOWN_LINES:]

    def stop(self) -> None:
        self.process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
