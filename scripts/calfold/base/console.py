"""What calfold prints holds signs such as − and →, and the user's own names."""

import io
import sys


def write_utf8() -> None:
    """Make standard output and standard error write UTF-8.

    Redirected output on Windows is otherwise in a code page that lacks those signs.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
