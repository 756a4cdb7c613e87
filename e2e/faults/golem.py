"""One golem's home, and its commands, which can be killed or given a wrong clock."""

import json
import re
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .clock import skewed
from .disk import Disk
from .journal import PATIENCE, Stuck
from .place import Place

Json = Any
Entries = dict[str, Json]

FAILURES = (1, 75)


@dataclass(frozen=True)
class Reply:
    step: int
    ok: bool
    output: str
    error: str

    @property
    def json(self) -> Json:
        return json.loads(self.output)

    @property
    def entries(self) -> Entries:
        """Of an export, by id."""
        return {entry["id"]: entry for entry in map(json.loads, self.output.splitlines())}

    @property
    def lines(self) -> Entries:
        """The same as text, of which many exports can share one copy."""
        return {sys.intern(json.loads(line)["id"]): sys.intern(line) for line in self.output.splitlines()}


class Golem:
    def __init__(self, place: Place, url: str, name: str, owner: str, disk: Disk) -> None:
        self.name = name
        self.owner = owner
        self.disk = disk
        self.skew = 0
        # If set, the next command is killed after this share of the time that its kind last took.
        self.doom: float | None = None
        self.kills = 0
        self.commands = 0
        self._place = place
        self._url = url
        self._home = disk.path / name
        self._durations: dict[str, float] = {}

    def sibling(self, name: str) -> "Golem":
        """Another home of the same owner, on the same disk."""
        return Golem(self._place, self._url, name, self.owner, self.disk)

    def init(self, *options: str) -> Reply:
        key = self._place.folder / f"{self.owner}.key"
        return self.run("init", "--owner-key", key, "--name", self.name, *options)

    def lift_budgets(self) -> None:
        settings = self._home / "golem.toml"
        budget = "[budget]\nbackups = 100\ndaily = 100\nmonthly = 100"
        settings.write_text(re.sub(r"(?m)^\[budget\].*", budget, settings.read_text()))

    @property
    def grimoire(self) -> Path:
        return self._home / "grimoire.db"

    def must(self, *arguments: str | Path) -> Reply:
        reply = self.run(*arguments)
        if not reply.ok:
            raise Stuck(f"step {reply.step}, by {self.name}, failed with no fault to blame: {reply.error}")
        return reply

    def run(self, *arguments: str | Path) -> Reply:
        journal = self._place.journal
        words = [str(argument) for argument in arguments]
        step = journal.step(f"{self.name}: golem {' '.join(words)}")
        code, output, error = self._execute(words)
        journal.note(step, f"exit {code} {error[-600:]!r}" if code else f"ok {output[:300]!r}")
        if code not in (0, -signal.SIGKILL, *FAILURES) or "panicked at" in error:
            journal.find("programs", f"{self.name} ended with {code}: {error}", step)
        self.commands += 1
        return Reply(step, code == 0, output, error.strip())

    def _execute(self, words: list[str]) -> tuple[int, str, str]:
        environment = {
            **self._place.environment(),
            **skewed(self.skew),
            "GOLEM_HOME": str(self._home),
            "GOLEM_MODEL": "none",
            "STYX_OWNER_DIR": str(self.disk.path / "owner"),
            "BARDO_STYX_URL": self._url,
        }
        doom, self.doom = self.doom, None
        began = time.monotonic()
        with subprocess.Popen(
            [self._place.program("e2e-golem", "golem"), "--json", *words],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            restore_signals=False,
        ) as process:
            self.disk.used_by(process.pid)
            try:
                life = PATIENCE if doom is None else doom * self._durations.get(words[0], 0.05)
                output, error = process.communicate(timeout=life)
            except subprocess.TimeoutExpired:
                process.kill()
                output, error = process.communicate()
                if doom is None:
                    raise Stuck(f"{self.name} hung in golem {' '.join(words)}") from None
            finally:
                self.disk.used_by(None)
        self.kills += process.returncode == -signal.SIGKILL
        if process.returncode == 0:
            self._durations[words[0]] = time.monotonic() - began
        return process.returncode, output, error
