"""What a user's type checker infers. This file is only checked."""

from dataclasses import dataclass
from typing import Any

import nearside
from nearside import aio
from typing_extensions import assert_type


@dataclass
class Booking:
    nights: int


async def uses(engine: nearside.Engine) -> None:
    assert_type(nearside.extract("", Booking, privacy="local_required"), Booking)
    assert_type(nearside.extract("", {"type": "object"}), Any)
    assert_type(engine.extract_with_evidence("", Booking).value, Booking)
    assert_type(next(nearside.extract_many([""], Booking)), nearside.Record[Booking])
    assert_type(await aio.extract("", Booking), Booking)
    assert_type(next(iter(nearside.Engine(offline=True).stream_chat(""))), str)
    nearside.chat("", privacy="local")  # type: ignore[arg-type]
    nearside.chat("", privcy="local_required")  # type: ignore[call-arg]
