"""Renders chat templates with transformers.

Standard input is a JSON list of [source, variables], and standard output the list of texts.
"""

import json
import sys
from typing import Any

from transformers.utils.chat_template_utils import render_jinja_template


def render(source: str, variables: dict[str, Any]) -> str:
    messages = variables.pop("messages")
    texts, _ = render_jinja_template(
        [messages], chat_template=source, bos_token="<s>", eos_token="</s>", **variables
    )
    return texts[0]


if __name__ == "__main__":
    json.dump([render(*case) for case in json.load(sys.stdin.buffer)], sys.stdout)
