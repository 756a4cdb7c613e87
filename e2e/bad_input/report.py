"""Prints a line for each case, and counts those that fail."""

import re
import threading
from collections.abc import Callable

from .client import Reply
from .programs import Outcome


class Report:
    def __init__(self) -> None:
        self._cases = 0
        self._failed: list[str] = []
        self._turn = threading.Lock()

    def note(self, case: str, fault: str | None, seen: str, seconds: float | None = None) -> None:
        took = "" if seconds is None else f"{seconds:.3f} s"
        with self._turn:
            self._cases += 1
            print(f"{'FAIL' if fault else 'ok':4} {took:>9}  {case}: {' '.join(seen.split()):.200}")
            if fault:
                self._failed.append(case)
                print(f"{'':16}{fault}")

    def attempt(self, case: str, work: Callable[..., None], *arguments: object) -> None:
        """A server that is gone, or a step of the set-up that fails, ends only this work."""
        try:
            work(*arguments)
        except (OSError, RuntimeError) as error:
            self.note(case, str(error), type(error).__name__)

    def refused(self, case: str, reply: Reply, status: int, code: str, words: str) -> None:
        """`words` is a pattern for the problem's detail."""
        right = (reply.status, reply.code) == (status, code) and re.search(words, reply.detail)
        fault = None if right else f"wanted {status} {code}, with /{words}/"
        self.note(case, fault, f"{reply.status} {reply.code}, {reply.detail}", reply.seconds)

    def served(self, case: str, reply: Reply) -> None:
        good = 200 <= reply.status < 300
        seen = str(reply.status) if good else f"{reply.status} {reply.detail}"
        self.note(case, None if good else "wanted it served", seen, reply.seconds)

    def exited(self, case: str, outcome: Outcome, words: str, status: int = 1) -> None:
        """`words` is a pattern for what the command printed."""
        right = outcome.status == status and re.search(words, outcome.text, re.DOTALL)
        fault = None if right else f"wanted exit {status}, with /{words}/, and got {outcome.status}"
        self.note(case, fault, f"peak {outcome.peak >> 20} MiB, {outcome.text}", outcome.seconds)

    def finish(self) -> int:
        print(f"\n{self._cases} cases, of which {len(self._failed)} failed")
        for case in self._failed:
            print(f"  {case}")
        return 1 if self._failed else 0
