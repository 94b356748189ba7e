"""Run CalculiX on a deck, and read the movements that it prints."""

import io
import os
import re
import shutil
import subprocess
from dataclasses import dataclass

import numpy as np

from schemas.arrays import Array
from schemas.errors import InputError
from schemas.workspace import Workspace
from twin_plugin.fe.cracking.band import Band
from twin_plugin.fe.files.deck import FOR_READING, MODES, Deck
from twin_plugin.fe.solving.loading import Loading

MOVEMENTS = re.compile(r"displacements \(vx,vy,vz\).*\n\n((?:.+\n)+)")
FREQUENCY = re.compile(r"^ +\d+ +\S+ +\S+ +(\S+) +\S+ *$", re.MULTILINE)
TINY = re.compile(r"\d\.\d+-\d{3}")  # Fortran leaves out the E of a three-digit exponent


def find_solver() -> str:
    if solver := shutil.which(os.environ.get("CRACKTWIN_CCX", "ccx")):
        return os.path.abspath(solver)
    raise InputError(
        "--solve needs CalculiX, and its program ccx was not found. On Debian or Ubuntu: sudo apt-get install "
        "calculix-ccx. Elsewhere, set CRACKTWIN_CCX to its path. Without --solve, the decks are still written."
    )


@dataclass(frozen=True)
class Solver:
    program: str
    deck: Deck
    loading: Loading
    workspace: Workspace

    def printed(self, band: Band, step: str) -> tuple[str, list[Array]]:
        with self.workspace.scratch() as folder:
            (folder / "job.inp").write_text(self.deck.without_steps(band) + step, "ascii")
            run = subprocess.run([self.program, "job"], cwd=folder, capture_output=True, check=False)
            said, results = run.stdout.decode(errors="replace"), folder / "job.dat"
            text = TINY.sub("0.0", results.read_text("ascii")) if results.exists() else ""
        if run.returncode or "*ERROR" in said or not (tables := MOVEMENTS.findall(text)):
            _, _, fault = said.partition("*ERROR")
            cause = (
                " ".join(fault.split())[:200] or f"it ended with status {run.returncode}, perhaps for lack of memory"
            )
            raise InputError(
                f"CalculiX could not solve {self.deck.model.member.name} ({cause}). Try another --refine, "
                "or leave --solve out and give the decks to another solver."
            )
        return text, [np.loadtxt(io.StringIO(table), usecols=(1, 2, 3)) for table in tables]

    def movements(self, band: Band) -> Array:
        """(n, 3) under the load."""
        return self.printed(band, self.deck.static_step(self.loading, FOR_READING))[1][0]

    def modes(self, band: Band) -> tuple[list[float], list[Array]]:
        """The lowest frequencies in hertz, and their (n, 3) shapes."""
        text, shapes = self.printed(band, self.deck.frequency_step(FOR_READING))
        return [*map(float, FREQUENCY.findall(text)[:MODES])], shapes
