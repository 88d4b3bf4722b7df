"""Gives the errors of the store and of flies the codes that the page translates."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from flygo.atomic_io import InvalidNameError
from flygo.errors import FlygoError
from flygo.players.flies import IncompatibleGameError
from flygo.protocol.errors import ApiError, ErrorCode, ErrorReason, describe_error
from flygo.storage import errors
from flygo.storage.checkpoint_file import DamagedSaveError

_CODES: dict[type[Exception], tuple[ErrorCode, ErrorReason | None]] = {
    InvalidNameError: ("refused", "invalid_name"),
    IncompatibleGameError: ("wrong_rules", None),
    errors.FlyBusyError: ("refused", "fly_busy"),
    errors.FlyExistsError: ("name_taken", None),
    errors.FlyNotFoundError: ("not_found", "fly_missing"),
    errors.CheckpointNotFoundError: ("not_found", "checkpoint_missing"),
    errors.InvalidArchiveError: ("refused", "invalid_fly_file"),
    DamagedSaveError: ("refused", "fly_damaged"),
}


@contextmanager
def translate_fly_errors(fly: str | None, default_reason: ErrorReason | None = None) -> Iterator[None]:
    try:
        yield
    except ApiError:
        raise
    except (FlygoError, OSError) as error:
        matches = (codes for error_type, codes in _CODES.items() if isinstance(error, error_type))
        code, reason = next(matches, ("refused", default_reason))
        raise ApiError.from_info(replace(describe_error(error, reason, fly=fly), code=code)) from error
