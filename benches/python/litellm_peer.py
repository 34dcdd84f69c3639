"""Streams answers through LiteLLM's router. Reads an order on each line, and prints its seconds."""

import asyncio
import json
import os
import sys
import time
from dataclasses import dataclass
from functools import cache

# Without these, importing LiteLLM fetches files from the internet and reads any .env file above.
for bundled in (
    "ANTHROPIC_BETA_HEADERS",
    "AUTOROUTER_PRESETS",
    "BLOG_POSTS",
    "MODEL_COST_MAP",
    "POLICY_TEMPLATES",
):
    os.environ[f"LITELLM_LOCAL_{bundled}"] = "True"
os.environ["LITELLM_MODE"] = "PRODUCTION"

import litellm
from litellm.router import Router

litellm.telemetry = False
litellm.suppress_debug_info = True


@dataclass(frozen=True)
class Order:
    """Each of `at_once` tasks is to ask `each` times in a row."""

    base_url: str
    model: str
    prompt: str
    expected: str
    at_once: int
    each: int


@cache
def router(base_url: str, model: str) -> Router:
    server = {"model": f"openai/{model}", "api_base": base_url, "api_key": "not-a-real-key"}
    return Router(model_list=[{"model_name": model, "litellm_params": server}])


async def series(order: Order) -> None:
    for _ in range(order.each):
        chunks = await router(order.base_url, order.model).acompletion(
            model=order.model, messages=[{"role": "user", "content": order.prompt}], stream=True
        )
        answer = "".join([chunk.choices[0].delta.content or "" async for chunk in chunks])
        if answer != order.expected:
            raise ValueError(f"a wrong answer came: {answer!r}")


async def main() -> None:
    while line := await asyncio.to_thread(sys.stdin.readline):
        order = Order(**json.loads(line))
        started = time.perf_counter()
        await asyncio.gather(*(series(order) for _ in range(order.at_once)))
        seconds = time.perf_counter() - started
        # It goes on logging after a stream's end, which must not fall into Nearside's turn.
        await asyncio.sleep(0.5)
        print(seconds, flush=True)


if __name__ == "__main__":
    asyncio.run(main())
