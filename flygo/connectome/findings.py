"""The results of checks on a connectome."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec


class CheckResult(NamedTuple):
    check: str
    verdict: Literal["pass", "fail", "not applicable"]
    detail: str
    """What was measured, as a sentence."""


class Capability(msgspec.Struct, frozen=True):
    available: bool
    reason: str
    """What was measured or what is missing, as a sentence."""


class Capabilities(msgspec.Struct, frozen=True):
    """The features that work on one connectome."""

    play: Capability
    flight: Capability
    sight: Capability

    def to_dict(self) -> dict[str, Capability]:
        return msgspec.structs.asdict(self)


def create_check_result(check: str, passed: object, detail: str) -> CheckResult:
    return CheckResult(check, "pass" if passed else "fail", detail)


def format_check_results(results: Iterable[CheckResult]) -> str:
    return "\n".join(f"{result.verdict:<15} {result.check}: {result.detail}" for result in results)


def serialize_check_results(results: Iterable[CheckResult]) -> dict[str, dict[str, str]]:
    return {result.check: {"verdict": result.verdict, "detail": result.detail} for result in results}
