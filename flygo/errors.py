"""The base class of errors that users can cause and correct."""


class FlygoError(Exception):
    """Its message names the cause and the fix. Commands print it without a traceback."""
