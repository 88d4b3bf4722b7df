"""The operator's limits for visitors."""

from dataclasses import dataclass

from flygo.protocol.limits import Limits

VISITOR_LIMITS = Limits(viewers=8, record_bytes=200_000, jobs=2, search_positions=64)


@dataclass(frozen=True)
class VisitorOptions:
    max_stored_sessions: int = 10_000
    time_to_live_s: float = 30 * 86_400
    max_active_sessions: int = 100
    training_quota: int = 3000
    """Training and exam games for each visitor in an hour."""
    idle_timeout_s: float = 60.0
    """A session without a connection or a job leaves memory after this long."""
