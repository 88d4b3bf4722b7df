"""The result of a command, and its progress bars."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from flygo.progress import ProgressCallback


@dataclass(frozen=True)
class CommandResult:
    data: Mapping[str, Any]
    """Printed with --json."""
    text: str
    exit_status: int = 0


@contextmanager
def open_progress_bar() -> Iterator[ProgressCallback]:
    """Show a bar on standard error for each step that is reported. A total of 0 means unknown."""
    bars: dict[str, Any] = {}

    def update_bar(step: str, done: int, total: int) -> None:
        if step not in bars:
            from tqdm import tqdm

            interval_s = 0.5 if sys.stderr.isatty() else 15
            bars[step] = tqdm(desc=step, total=total, initial=done, unit_scale=total > 9999, mininterval=interval_s)
        bars[step].total = total
        bars[step].update(done - bars[step].n)
        if 0 < total <= done:
            bars.pop(step).close()

    try:
        yield update_bar
    finally:
        for bar in bars.values():
            bar.close()
