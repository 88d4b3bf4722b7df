"""The limit on requests per second, for each client address and each websocket."""

from limits import RateLimitItemPerSecond
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from flygo.protocol.errors import ApiError

WINDOW_S = 4


class RateLimiter:
    def __init__(self, requests_per_s: int) -> None:
        self._requests_per_s = requests_per_s
        self._limit = RateLimitItemPerSecond(requests_per_s * WINDOW_S, WINDOW_S)
        self._strategy = FixedWindowRateLimiter(MemoryStorage())

    def count_request(self, client_key: str) -> None:
        """Raise `ApiError` if the client is over the limit."""
        if not self._strategy.hit(self._limit, client_key):
            message = f"Send at most {self._requests_per_s} requests a second."
            raise ApiError("too_fast", message, limit=self._requests_per_s, retry_after_s=WINDOW_S)
