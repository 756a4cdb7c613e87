"""A wall clock that is off by some seconds, through libfaketime."""

import functools
import subprocess
from pathlib import Path


@functools.cache
def _preload() -> dict[str, str]:
    library = subprocess.check_output(["faketime", "-m", "-f", "+0", "printenv", "LD_PRELOAD"], text=True)
    return {"LD_PRELOAD": library.strip(), "FAKETIME_DONT_FAKE_MONOTONIC": "1", "NO_FAKE_STAT": "1"}


def skewed(seconds: int) -> dict[str, str]:
    """The environment of a process whose clock is off for all its life."""
    return {**_preload(), "FAKETIME": f"{seconds:+}"} if seconds else {}


class Clock:
    """One that can be set while its process runs."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.environment = {
            **_preload(),
            "FAKETIME_TIMESTAMP_FILE": str(path),
            "FAKETIME_NO_CACHE": "1",
        }
        self.set(0)

    def set(self, seconds: int) -> None:
        draft = self._path.with_suffix(".new")
        draft.write_text(f"{seconds:+}\n")
        draft.replace(self._path)
