"""Runs the examples in pages of the manual, each page in an empty folder.

| A fenced block | Is |
|---|---|
| After `<!-- file: NAME -->` | Saved under that name |
| After `<!-- not run -->` | Left alone |
| `sh` or `python` | Run, and has to succeed |
| `text`, directly after one that is run | What that has to print, where `…` stands for anything |
"""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = re.compile(
    r"^(?:<!-- (?P<mark>.+?) -->\n)?```(?P<language>\w+)\n(?P<body>.*?)^```\n(?:\n```text\n(?P<output>.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)
PROGRAMS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}
SECONDS = 600


def run(command: list[str], folder: Path, ending: contextlib.ExitStack) -> str:
    """What the command prints. Whatever it leaves running, such as a server, ends with the page."""
    # A file, since a pipe would stay open as long as such a server.
    printed = ending.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8"))  # noqa: SIM115
    process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=printed, start_new_session=True)
    ending.callback(end_group, process.pid)
    status = process.wait(SECONDS)
    printed.seek(0)
    if status != 0:
        sys.exit(f"error: this example ended with {status}:\n{command[-1]}\nIt printed:\n{printed.read()}")
    return printed.read()


def end_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


def check(page: Path) -> None:
    count = 0
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as ending:
        for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
            mark, language, body, expected = block.groups()
            if mark and mark.startswith("file: "):
                file = Path(name, mark.removeprefix("file: "))
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(body, encoding="utf-8")
            elif mark != "not run" and language in PROGRAMS:
                printed, count = run([*PROGRAMS[language], body], Path(name), ending), count + 1
                if expected and not re.fullmatch(".*".join(map(re.escape, expected.split("…"))), printed, re.DOTALL):
                    sys.exit(f"error: {page} shows\n{expected}\nand its example printed\n{printed}")
    if count == 0:
        sys.exit(f"error: {page} has no example to run")
    print(f"{page.name}: {count} examples")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        check(Path(argument))
