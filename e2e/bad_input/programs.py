"""Runs the two programs under a memory cap: RLIMIT_DATA, which counts the heap and the threads' stacks."""

import json
import os
import re
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from .client import Client
from .keys import Key


def capped(memory: int, *command: str) -> list[str]:
    return ["prlimit", f"--data={memory}", "--core=0", *command]


class Daemon:
    """A program that listens on loopback, until the `with` block ends."""

    def __init__(self, command: list[str], env: Mapping[str, str], log: Path, address: Path) -> None:
        """Its URL will appear in the file `address`."""
        self._log = log
        with log.open("w") as output:
            self._process = subprocess.Popen(command, env=env, stdout=output, stderr=output)
        try:
            self.url = wait_for(f"{command} to listen", lambda: self._announced(address))
        except BaseException:
            self.__exit__()
            raise
        self.client = Client(int(self.url.split("/")[2].split(":")[1]))

    def _announced(self, address: Path) -> str | None:
        if self._process.poll() is not None:
            raise RuntimeError(self._log.read_text())
        found = re.search(r"(http://127\.0\.0\.1:\d+\S*)\n", address.read_text() if address.exists() else "")
        return found[1] if found else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()

    def peak(self) -> int:
        """The most bytes that it has had resident, or 0 once it has ended."""
        if self._process.poll() is not None:
            return 0
        found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self._process.pid}/status").read_text())
        return int(found[1]) << 10 if found else 0

    def faults(self) -> str | None:
        # One that is dying has no memory some time before it can be waited for.
        ended = not self.peak()
        lines = self._log.read_text(errors="replace").splitlines()
        if ended:
            return "\n".join([f"it ended with {self._process.wait()}:", *lines[-5:]])
        return "\n".join([line for line in lines if "panicked" in line][:5]) or None

    def errors(self) -> list[str]:
        return [line for line in self._log.read_text(errors="replace").splitlines() if '"ERROR"' in line]


class Server(Daemon):
    """A new sandbox, with one operator."""

    def __init__(self, folder: Path, memory: int) -> None:
        folder.mkdir()
        self.folder, self.memory, self.operator = folder, memory, Key.new()
        self._env = {
            **os.environ,
            "STYX_DATA_DIR": str(folder / "data"),
            "STYX_OPERATORS": self.operator.address,
            "STYX_LETHE_DELAY": "1s",
        }
        command = capped(memory, "styx-server", "serve", "--listen", "127.0.0.1:0")
        super().__init__(command, self._env, folder / "server.log", folder / "server.log")

    def command(self, *arguments: str) -> "Outcome":
        return measure(["styx-server", *arguments], self._env, self)


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: str
    stderr: str
    seconds: float
    peak: int

    @property
    def text(self) -> str:
        """Without its reports of progress."""
        return re.sub(r"(?m)^.*: \d+%\n", "", self.stderr) + self.stdout


def measure(command: list[str], env: Mapping[str, str], server: Server) -> Outcome:
    # A child of this process would start with this one's peak, so GNU time makes the child.
    usage, began = server.folder / "usage", time.monotonic()
    timed = ["time", "-q", "-o", str(usage), "-f", "%M", "timeout", "--foreground", "600"]
    ended = subprocess.run(
        [*timed, *capped(server.memory, *command)],
        env=env,
        cwd=server.folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        check=False,
    )
    seconds = time.monotonic() - began
    return Outcome(ended.returncode, ended.stdout, ended.stderr, seconds, int(usage.read_text()) << 10)


class Golem:
    """A new golem of that owner."""

    def __init__(self, server: Server, name: str, owner: Key, *options: str) -> None:
        self._server, self.name, self.owner, self.home = server, name, owner, server.folder / name
        owner_dir = server.folder / owner.address
        owner_dir.mkdir(exist_ok=True)
        owner.save(owner_dir / "owner.key")
        self._env = {
            **os.environ,
            "BARDO_STYX_URL": server.url,
            "GOLEM_HOME": str(self.home),
            "STYX_OWNER_DIR": str(owner_dir),
        }
        self.do("init", "--name", name, *options)
        self.key = Key.load(self.home / "golem.key")

    def run(self, *arguments: str) -> Outcome:
        return measure(["golem", *arguments], self._env, self._server)

    def do(self, *arguments: str) -> Any:
        """For a command that must succeed."""
        outcome = self.run(*arguments, "--json")
        if outcome.status:
            raise RuntimeError(f"golem {' '.join(arguments)}: {outcome.text}")
        return json.loads(outcome.stdout)

    def start(self, address: str, *arguments: str) -> Daemon:
        """`address` is the file in its home that will have its URL."""
        command = capped(self._server.memory, "golem", *arguments)
        return Daemon(command, self._env, self.home / f"{address}.log", self.home / address)


def wait_for(what: str, look: Callable[[], str | None]) -> str:
    deadline = time.monotonic() + 60
    while (found := look()) is None:
        if time.monotonic() > deadline:
            raise RuntimeError(f"waited a minute for {what}")
        time.sleep(0.05)
    return found
