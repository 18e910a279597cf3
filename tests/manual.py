"""Run the commands that a page of the manual shows, and compare what they print."""

import os
import re
import shlex
import subprocess
import sys

from calfold.versions.digests import WORKFLOW_ROOT


def fenced(page, language):
    """List a page's code blocks in one language."""
    text = (WORKFLOW_ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def commands(page):
    """Yield each command of a page, with a pattern for its output. "…" stands for any text."""
    for block in fenced(page, "console"):
        for typed, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block.replace("\\\n", ""), re.MULTILINE):
            parts = [re.escape(" ".join(part.split())) for part in shown.split("…")]
            yield typed, ".*".join(parts)


def run_as_shown(typed, pattern, folder):
    python = shlex.quote(sys.executable)
    script = f'python() {{ {python} "$@"; }}; calfold() {{ {python} -m calfold "$@"; }}; {typed}'
    environment = os.environ | {"PYTHONPATH": str(WORKFLOW_ROOT / "scripts")}
    done = subprocess.run(
        ["sh", "-c", script], cwd=folder, env=environment, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    assert re.match(pattern, " ".join(done.stdout.split())), done.stdout
