"""AI tasks on the device first, and in the cloud only when a request allows it.

>>> booking = nearside.extract(mail, Booking, privacy="local_required")

The functions here block, and use the user's configuration. `Engine` takes another, and `nearside.aio`
has all of it for asyncio. Requests, results and events are the types of `nearside.contracts`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import VERSION as __version__  # noqa: F401

if TYPE_CHECKING:
    from . import aio as aio
    from . import contracts as contracts
    from . import errors as errors
    from . import options as options
    from ._api import *
else:

    def __getattr__(name: str) -> object:
        # The command starts from this package too, and must not wait for Pydantic and the contract.
        if name in ("aio", "contracts", "errors", "options"):
            return import_module(f".{name}", __name__)
        if name == "__all__" or not name.startswith("_"):
            api = import_module("._api", __name__)
            if name == "__all__" or name in api.__all__:
                return getattr(api, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return ["__version__", "aio", "contracts", "errors", "options", *__getattr__("__all__")]
