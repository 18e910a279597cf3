"""Which release of calfold made a version."""

from collections.abc import Mapping
from typing import Any


def release_of(manifest: Mapping[str, Any]) -> str:
    """Return the release that wrote a manifest.

    Release 0.2.0 called itself 0.1.0. Only it wrote format 2 under that number.
    """
    if manifest["calfold"] == "0.1.0" and manifest["format_version"] == 2:
        return "0.2.0"
    return manifest["calfold"]
