"""The numbered steps of a run, its counts, and what it found."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# In seconds. It only ends a run that would never end: nothing is expected to take a tenth of it.
PATIENCE = 300


class Stuck(Exception):
    """The run cannot go on."""


@dataclass(frozen=True)
class Finding:
    check: str
    step: int
    text: str


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.findings: list[Finding] = []
        self.struck: Counter[str] = Counter()
        self.tried: Counter[str] = Counter()
        self.acknowledged: Counter[str] = Counter()
        self._file = path.open("w", buffering=1)
        self._lock = threading.Lock()
        self._steps = 0

    def step(self, text: str) -> int:
        with self._lock:
            self._steps += 1
            step = self._steps
        self.note(step, text)
        return step

    def note(self, step: int, text: str) -> None:
        now = time.time()
        clock = f"{time.strftime('%H:%M:%S', time.gmtime(now))}.{int(now % 1 * 1000):03}"
        with self._lock:
            self._file.write(f"{clock} step {step}: {text}\n")

    def count(self, counter: Counter[str], name: str) -> None:
        with self._lock:
            counter[name] += 1

    def find(self, check: str, text: str, step: int | None = None) -> None:
        """`step` is the one that the finding is about, by default the newest."""
        finding = Finding(check, step or self._steps, text)
        self.findings.append(finding)
        self.note(finding.step, f"FAILED {check}: {text}")


def within(seconds: float, condition: Callable[[], object], pause: float = 0.02) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
    return True


def wait_until(what: str, condition: Callable[[], object], pause: float = 0.1) -> None:
    if not within(PATIENCE, condition, pause):
        raise Stuck(f"waited in vain until {what}")
