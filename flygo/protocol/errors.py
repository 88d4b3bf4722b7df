"""Errors with codes, so that the page can translate them."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, Self, TypeAlias

from msgspec import Struct
from msgspec.structs import asdict

from flygo.errors import FlygoError

ErrorCode: TypeAlias = Literal[
    "invalid",
    "refused",
    "forbidden",
    "not_found",
    "occupied",
    "not_your_turn",
    "no_fly",
    "name_taken",
    "wrong_rules",
    "too_large",
    "too_fast",
    "too_many",
    "starting",
    "worker_died",
]

ErrorReason: TypeAlias = Literal[
    "invalid_move", "illegal_move", "game_over", "nothing_to_undo", "invalid_rules", "invalid_name", "invalid_player",
    "no_sight", "no_flight", "no_play",
    "fly_missing", "fly_busy", "fly_seated", "fly_damaged", "checkpoint_missing", "nothing_to_continue",
    "invalid_fly_file", "invalid_picture", "picture_missing",
    "invalid_record", "record_encoding", "unknown_encoding", "record_game_missing", "record_stops_early",
    "disk_full", "storage_failed", "engine_failed",
    "download_failed", "download_status", "download_disconnected", "download_checksum",
    "viewer_limit", "job_limit", "search_limit", "watch_only",
    "visitors_restricted", "server_full", "training_quota", "cookie_required",
]  # fmt: skip

HTTP_STATUS: dict[ErrorCode, int] = {
    "invalid": 400,
    "refused": 400,
    "forbidden": 403,
    "not_found": 404,
    "occupied": 409,
    "not_your_turn": 409,
    "no_fly": 409,
    "name_taken": 409,
    "wrong_rules": 409,
    "too_large": 413,
    "too_fast": 429,
    "too_many": 429,
    "starting": 503,
    "worker_died": 503,
}


class ErrorDetails(Struct, frozen=True, omit_defaults=True):
    """The values that a translated message needs."""

    fly: str | None = None
    player: str | None = None
    move: str | None = None
    file: str | None = None
    game: int | None = None
    """The number of a game in a record file."""
    line: int | None = None
    encoding: str | None = None
    field: str | None = None
    """The key of a command whose value is invalid."""
    limit: int | None = None
    retry_after_s: int | None = None
    cause: str | None = None
    """Text from outside flygo, such as an operating system's error or an HTTP status."""


class ErrorInfo(Struct, frozen=True):
    """A page translates `reason`, or `code` if there is none. `message` is English for scripts and terminals."""

    code: ErrorCode
    message: str
    reason: ErrorReason | None = None
    details: ErrorDetails = ErrorDetails()


class ApiError(FlygoError):
    """An error with the codes that go over the wire. `details` are the fields of `ErrorDetails`."""

    def __init__(self, code: ErrorCode, message: str, reason: ErrorReason | None = None, **details: Any) -> None:
        super().__init__(message)
        self.info = ErrorInfo(code, message, reason, ErrorDetails(**details))

    @classmethod
    def from_info(cls, info: ErrorInfo) -> Self:
        return cls(info.code, info.message, info.reason, **asdict(info.details))


def describe_error(error: BaseException, reason: ErrorReason | None = None, **details: Any) -> ErrorInfo:
    """Return the wire form of `error`. `reason` and `details` apply if it has no codes of its own."""
    if isinstance(error, ApiError):
        return error.info
    cause: BaseException | None = error
    while cause and not isinstance(cause, OSError):
        cause = cause.__cause__
    if isinstance(cause, OSError):
        reason = "disk_full" if cause.errno in (errno.ENOSPC, errno.EDQUOT) else reason
        details.setdefault("cause", cause.strerror)
    return ErrorInfo("refused", str(error), reason, ErrorDetails(**details))


@contextmanager
def label_errors(reason: ErrorReason, **details: Any) -> Iterator[None]:
    """Re-raise errors from other packages as `ApiError` with `reason` and `details`."""
    try:
        yield
    except (FlygoError, OSError) as error:
        raise ApiError.from_info(describe_error(error, reason, **details)) from error
