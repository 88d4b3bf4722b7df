"""The one thread in which a session's players are loaded, asked, taught and saved."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

Parameters = ParamSpec("Parameters")
ResultT = TypeVar("ResultT")


class ComputeThread:
    """Calls run in order of submission, so none of them sees a fly while another changes it."""

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(1, "compute")

    def submit_call(
        self, function: Callable[Parameters, ResultT], *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> asyncio.Future[ResultT]:
        """Cancelling the future does not stop a call that has started."""
        return asyncio.wrap_future(self._executor.submit(function, *args, **kwargs))

    def close(self) -> None:
        self._executor.shutdown(wait=False)
