"""Round every command: progress, the exit status, and the closing summary."""

import atexit
import gc
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import typer

from schemas.errors import ChoiceNeeded, InputError
from schemas.runner import Progress

Result = TypeVar("Result")
UNUSABLE_INPUT, CHOICE_NEEDED, INTERRUPTED = 2, 3, 130
COLLECT_EVERY = 500_000  # objects


def printable(text: str) -> str:
    """Names from users' files must not steer the terminal, nor fail in its encoding."""
    text = text.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding)
    return "".join(letter if letter.isprintable() or letter == "\n" else "?" for letter in text)


@contextmanager
def refusals() -> Iterator[None]:
    """A message and an exit status, in place of a traceback."""
    try:
        yield
    except InputError as error:
        print(printable(str(error)), file=sys.stderr)
        raise typer.Exit(CHOICE_NEEDED if isinstance(error, ChoiceNeeded) else UNUSABLE_INPUT) from None
    except KeyboardInterrupt:
        print("Stopped. Run the same command again to go on from here.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None


def run(job: Callable[[Progress], Result], summary: Callable[[Result], Iterable[str]]) -> Result:
    from twin_plugin.cli.progress import progress_display

    # Threads that spin while they wait for each other make a run fifty times slower on a busy machine.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    # Loading the libraries makes a million objects that stay, and searching them for cycles takes a fifth of the start.
    gc.set_threshold(COLLECT_EVERY)
    atexit.register(gc.freeze)
    with refusals(), progress_display() as progress:
        result = job(progress)
    typer.echo(printable("\n".join(summary(result))))
    return result
