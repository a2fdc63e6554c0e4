"""Runs a page's examples in order, in the current folder: `python examples.py PAGE.md`.

Every `python` and `sh` block is an example, unless its first line is a comment that starts with
"# Needs ", such as "# Needs a checkout" or "# Needs about an hour". One that "Needs a download" is
run if MLDF_DATA_MIRROR names a mirror of the datasets. Python blocks share names.
"""

import os
import subprocess
import sys
from pathlib import Path

from markdown_it import MarkdownIt

PYTHON, SHELL = {"python", "py"}, {"sh", "bash", "shell"}


def examples(page):
    """Return the language, first line number and code of each."""
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [
        (language, token.map[0] + 2, token.content)
        for token in tokens
        if token.type == "fence"
        and (language := token.info.partition(" ")[0]) in PYTHON | SHELL
        and can_run(token.content)
    ]


def can_run(code):
    if code.startswith("# Needs a download\n"):
        return bool(os.environ.get("MLDF_DATA_MIRROR"))
    return not code.startswith("# Needs ")


def run(page):
    names = {"__name__": "__main__"}
    for language, line, code in examples(page):
        code = "\n" * (line - 1) + code  # so that an error gives the page's own line number
        if language in PYTHON:
            exec(compile(code, str(page), "exec"), names)
        elif subprocess.run(["bash", "-euo", "pipefail", "-c", code, str(page)]).returncode:
            sys.exit(f"{page}:{line}: this example failed")


if __name__ == "__main__":
    sys.path[0] = ""  # as in an interactive session
    run(Path(sys.argv[1]))
