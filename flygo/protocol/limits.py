"""The stated limits of the server."""

from msgspec import Struct


class Limits(Struct, frozen=True):
    message_bytes: int = 8192
    requests_per_s: int = 50
    viewers: int = 100
    record_bytes: int = 2_000_000
    picture_bytes: int = 25_000_000
    fly_bytes: int = 25_000_000
    jobs: int = 8
    search_positions: int = 1024
