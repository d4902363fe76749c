"""The span of time that a request asks about."""

from typing import Annotated

from fastapi import Depends, Query

from zfd.core.errors import ZfdError

LAST_S = 1e10
Time = Annotated[float, Query(ge=0, le=LAST_S, description="Seconds from the first frame.")]


async def _span(start_s: Time = 0, end_s: Time = LAST_S) -> tuple[float, float]:
    if start_s >= end_s:
        raise ZfdError("the start must come before the end")
    return start_s, end_s


Span = Annotated[tuple[float, float], Depends(_span)]
