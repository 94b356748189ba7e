"""Progress on standard error: bars with the time left in a terminal, and plain lines in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from schemas.runner import Progress

LOG_EVERY_S = 15


def in_lines(console: Console) -> Progress:
    started_s = logged_s = time.monotonic()
    current, first = "", 0

    def show(step: str, done: int, total: int) -> None:
        nonlocal started_s, logged_s, current, first
        now_s = time.monotonic()
        if done == 0 or step != current:  # a resumed step starts in its middle
            started_s, logged_s, current, first = now_s, now_s, step, done
        count = f"{done} of {total}, " if total > 1 else ""
        if done == total:
            console.print(f"{step}: {count}done in {now_s - started_s:.1f} s")
        elif now_s - logged_s > LOG_EVERY_S:
            console.print(f"{step}: {count}about {(now_s - started_s) * (total - done) / (done - first):.0f} s left")
            logged_s = now_s

    return show


@contextmanager
def progress_display() -> Iterator[Progress]:
    console = Console(stderr=True, highlight=False)
    if not console.is_terminal:
        yield in_lines(console)
        return
    columns = (bars.TextColumn("{task.description:<26}"), bars.BarColumn(), bars.MofNCompleteColumn())
    with bars.Progress(*columns, bars.TimeRemainingColumn(elapsed_when_finished=True), console=console) as display:
        tasks: dict[str, bars.TaskID] = {}

        def show(step: str, done: int, total: int) -> None:
            if step not in tasks:
                tasks[step] = display.add_task(step, total=total)
            display.update(tasks[step], completed=done, total=total)

        yield show
