"""The storage errors that callers distinguish, such as the server, which translates each for the page."""

from flygo.errors import FlygoError


class FlyBusyError(FlygoError):
    """Another process is writing this fly."""


class FlyExistsError(FlygoError):
    """The name is in use."""


class FlyNotFoundError(FlygoError):
    """No saved or deleted fly has this name."""


class CheckpointNotFoundError(FlygoError):
    """The fly has no checkpoint with this label."""


class InvalidArchiveError(FlygoError):
    """The file is not a valid export of a fly."""
