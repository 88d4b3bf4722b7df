"""An engine's process. Threads serve its pipes, so that it can never block the caller."""

import os
import subprocess
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedIOBase
from queue import Empty, Full, Queue, SimpleQueue

import psutil

from flygo import paths
from flygo.games.gomoku.gomocup import read_lines
from flygo.players.engines.command import EngineCommand

_EXIT_TIMEOUT_S = 0.5
_MAX_QUEUED_LINES = 256
_MAX_ERROR_LINES, _MAX_ERROR_LENGTH = 5, 600


class EngineProcess:
    def __init__(self, command: EngineCommand) -> None:
        pipe, environment = subprocess.PIPE, os.environ.copy()
        if environment.get("FLYGO_HOME"):
            environment["FLYGO_HOME"] = str(paths.get_cache_directory())  # It may be a relative path.
        self._process = subprocess.Popen(
            command.arguments, stdin=pipe, stdout=pipe, stderr=pipe, cwd=command.working_directory, env=environment
        )
        self._input_queue: SimpleQueue[bytes] = SimpleQueue()
        self._output_queue: Queue[str | None] = Queue(_MAX_QUEUED_LINES)
        self._error_lines: deque[str] = deque(maxlen=_MAX_ERROR_LINES)
        self._is_closed = False
        self._error_reader = threading.Thread(target=self._read_errors, args=[self._process.stderr], daemon=True)
        self._error_reader.start()
        threading.Thread(target=self._write_input, args=[self._process.stdin], daemon=True).start()
        threading.Thread(target=self._read_output, args=[self._process.stdout], daemon=True).start()

    def send_lines(self, *lines: str) -> None:
        self._input_queue.put("".join(f"{line}\r\n" for line in lines).encode())

    def receive_lines(self, timeout_s: float) -> Iterator[str]:
        """Yield output lines for `timeout_s`. Raise EOFError, which describes the exit, if the output ends."""
        deadline = time.monotonic() + timeout_s
        with suppress(Empty):
            while (remaining_s := deadline - time.monotonic()) > 0:
                if (line := self._output_queue.get(timeout=remaining_s)) is None:
                    raise EOFError(self._describe_exit())
                yield line

    def format_error_output(self) -> str:
        """Return the end of the standard error stream after a colon, or an empty string."""
        text = " | ".join(self._error_lines.copy())[-_MAX_ERROR_LENGTH:]
        return f": {text!r}" if text else ""

    def close(self) -> None:
        """Send END, then kill the process and its descendants."""
        self._is_closed = True
        children = []
        if self._process.poll() is None:
            with suppress(psutil.Error):
                children = psutil.Process(self._process.pid).children(recursive=True)
        self.send_lines("END")
        self._input_queue.put(b"")
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_TIMEOUT_S)
        self._process.kill()
        self._process.wait()
        for child in children:
            with suppress(psutil.Error):
                child.kill()

    def _describe_exit(self) -> str:
        try:
            status = self._process.wait(_EXIT_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            return f"closed its output{self.format_error_output()}"
        self._error_reader.join(_EXIT_TIMEOUT_S)
        return f"stopped with status {status}{self.format_error_output()}"

    def _write_input(self, pipe: BufferedIOBase) -> None:
        with suppress(OSError), pipe:
            while content := self._input_queue.get():
                pipe.write(content)
                pipe.flush()

    def _read_output(self, pipe: BufferedIOBase) -> None:
        with pipe:
            for line in read_lines(pipe):
                self._enqueue_line(line)
        self._enqueue_line(None)

    def _enqueue_line(self, line: str | None) -> None:
        while not self._is_closed:
            with suppress(Full):
                self._output_queue.put(line, timeout=_EXIT_TIMEOUT_S)
                return

    def _read_errors(self, pipe: BufferedIOBase) -> None:
        with pipe:
            self._error_lines.extend(read_lines(pipe))
