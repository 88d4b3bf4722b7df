"""Downloads the MaleCNS tables: resumable, retried with backoff, and verified against their published SHA-256 sums."""

import hashlib
import os
import shutil
import ssl
import time
import urllib.request
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import Literal, TypeAlias
from urllib.error import HTTPError

import tenacity

from flygo.atomic_io import move_path
from flygo.connectome import published
from flygo.errors import FlygoError
from flygo.progress import ProgressCallback, ignore_progress

FailureKind: TypeAlias = Literal["status", "disconnected", "checksum", "disk"]

MIRROR_VARIABLE = "FLYGO_DOWNLOAD_MIRROR"
_CHUNK_BYTES = 1 << 20
_MAX_DELAY_S = 120.0
_PROGRESS_INTERVAL_MS = 250
_RESUME_ADVICE = "Run `flygo prepare` again to resume, or fetch the three tables yourself and pass --from DIR."


class DownloadError(FlygoError):
    """`kind` classifies the failure, and `cause` describes it in a few words, such as "HTTP 503"."""

    def __init__(self, message: str, kind: FailureKind = "disconnected", cause: str = "") -> None:
        super().__init__(message)
        self.kind, self.cause = kind, cause


class _TransientError(DownloadError):
    """A failure that is retried, no sooner than the server's Retry-After header allows."""

    retry_after_s = 0.0


@dataclass(frozen=True)
class RemoteFile:
    name: str
    bytes: int
    sha256: str

    def matches_file(self, path: Path) -> bool:
        if not path.is_file() or path.stat().st_size != self.bytes:
            return False
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256


@dataclass(frozen=True)
class Release:
    base_url: str
    files: Sequence[RemoteFile]
    """Annotations, transmitters and weights."""
    read_timeout_s: float = 30.0
    max_attempts: int = 7
    """The limit on consecutive requests that deliver no new byte."""
    initial_backoff_s: float = 0.5

    @property
    def bytes(self) -> int:
        return sum(file.bytes for file in self.files)


def get_malecns_release() -> Release:
    figures = published.load_published_figures()
    base_url = os.environ.get(MIRROR_VARIABLE) or figures["base_url"]
    return Release(base_url, [RemoteFile(**file) for file in figures["files"]])


def download_release(release: Release, directory: Path, progress: ProgressCallback = ignore_progress) -> None:
    """Download every missing file into `directory`. A file gets its final name only once it is verified."""
    directory.mkdir(parents=True, exist_ok=True)
    downloads = [
        _FileDownload(release, file, directory, progress)
        for file in release.files
        if not file.matches_file(directory / file.name)
    ]
    required_bytes = sum(download.count_missing_bytes() for download in downloads)
    if required_bytes > (free_bytes := shutil.disk_usage(directory).free):
        raise DownloadError(
            f"The download needs {required_bytes / 1e6:,.0f} MB in {directory}, and {free_bytes / 1e6:,.0f} MB are "
            "free. Free some space, or set FLYGO_HOME to a directory on a larger disk.",
            "disk",
            "not enough free space",
        )
    for download in downloads:
        download.run()


class _FileDownload:
    def __init__(self, release: Release, file: RemoteFile, directory: Path, progress: ProgressCallback) -> None:
        self._release, self._file, self._progress = release, file, progress
        self._url = f"{release.base_url.rstrip('/')}/{file.name}"
        self._path, self._partial_path = directory / file.name, directory / f"{file.name}.part"

    def count_missing_bytes(self) -> int:
        return self._file.bytes - (self._partial_path.stat().st_size if self._partial_path.exists() else 0)

    def run(self) -> None:
        initial_s = self._release.initial_backoff_s
        backoff = tenacity.wait_exponential(initial_s) + tenacity.wait_random(0, initial_s)

        def compute_delay(state: tenacity.RetryCallState) -> float:
            error = state.outcome.exception() if state.outcome else None
            return min(max(backoff(state), getattr(error, "retry_after_s", 0.0)), _MAX_DELAY_S)

        retry = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_TransientError),
            wait=compute_delay,
            stop=tenacity.stop_after_attempt(self._release.max_attempts),
            sleep=self._wait_with_progress,
            reraise=True,
        )
        while self.count_missing_bytes() > 0:
            retry(self._request_missing_bytes)
        if not self._file.matches_file(self._partial_path):
            self._partial_path.unlink()
            raise DownloadError(
                f"The SHA-256 of the downloaded {self._file.name} is not the published one, so it was deleted. "
                "Run `flygo prepare` again to download it from the start.",
                "checksum",
                "SHA-256 mismatch",
            )
        move_path(self._partial_path, self._path)

    def _wait_with_progress(self, delay_s: float) -> None:
        """Sleep in short intervals, because a caller cancels the download from its progress callback."""
        delay_ms, step = round(1000 * delay_s), f"Waiting to retry {self._file.name}"
        for elapsed_ms in range(0, delay_ms, _PROGRESS_INTERVAL_MS):
            self._progress(step, elapsed_ms, delay_ms)
            time.sleep(min(_PROGRESS_INTERVAL_MS, delay_ms - elapsed_ms) / 1000)
        self._progress(step, delay_ms, delay_ms)

    def _request_missing_bytes(self) -> None:
        """Send one request. Return if it delivered a new byte, even if it then failed, which resets the backoff."""
        missing_bytes = self.count_missing_bytes()
        try:
            self._write_chunks(self._file.bytes - missing_bytes)
        except _TransientError:
            if self.count_missing_bytes() == missing_bytes:
                raise
        except OSError as error:
            cause = error.strerror or str(error)
            raise DownloadError(self._format_message(cause), "disk", cause) from error

    def _write_chunks(self, start: int) -> None:
        self._partial_path.touch()
        with self._partial_path.open("r+b") as output, closing(self._iterate_chunks(start)) as chunks:
            for offset, chunk in chunks:
                output.seek(offset)
                output.write(chunk)
                self._progress(f"Downloading {self._file.name}", offset + len(chunk), self._file.bytes)

    def _iterate_chunks(self, start: int) -> Generator[tuple[int, bytes], None, None]:
        """Yield the offset and content of each chunk. Every network failure becomes a `DownloadError`."""
        try:
            request = urllib.request.Request(self._url, headers={"Range": f"bytes={start}-"} if start else {})
            with urllib.request.urlopen(request, timeout=self._release.read_timeout_s) as response:
                # A server that ignores ranges sends the whole file again.
                offset = start if response.status == HTTPStatus.PARTIAL_CONTENT else 0
                if offset == 0 and response.length not in (None, self._file.bytes):
                    cause = f"the server offers {response.length:,} bytes, expected {self._file.bytes:,}"
                    raise DownloadError(self._format_message(cause), "checksum", cause)
                while offset < self._file.bytes:
                    if not (chunk := response.read1(min(_CHUNK_BYTES, self._file.bytes - offset))):
                        raise HTTPException("the connection closed early")
                    yield offset, chunk
                    offset += len(chunk)
        except HTTPError as error:
            error.close()
            raise self._convert_status_error(error) from error
        except (OSError, HTTPException, ValueError) as error:
            reason = getattr(error, "reason", error)
            is_permanent = isinstance(error, ValueError) or isinstance(reason, ssl.SSLCertVerificationError)
            error_type = DownloadError if is_permanent else _TransientError
            raise error_type(self._format_message(str(reason)), "disconnected", str(reason)) from error

    def _convert_status_error(self, error: HTTPError) -> DownloadError:
        cause = f"HTTP {error.code}"
        if error.code < 500 and error.code not in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS):
            return DownloadError(self._format_message(cause), "status", cause)
        transient_error = _TransientError(self._format_message(cause), "status", cause)
        retry_after = error.headers.get("Retry-After", "").strip()
        transient_error.retry_after_s = float(retry_after) if retry_after.isdecimal() else 0.0
        return transient_error

    def _format_message(self, cause: str) -> str:
        return f"Could not download {self._url} to {self._path.parent}: {cause}. {_RESUME_ADVICE}"
