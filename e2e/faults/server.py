"""One `styx-server`, which is started again whenever it ends."""

import json
import signal
import subprocess
import threading
import time
from contextlib import closing
from datetime import datetime
from http.client import HTTPConnection

from .clock import Clock
from .disk import Disk
from .journal import PATIENCE
from .link import LOOPBACK
from .place import Place


class Server:
    def __init__(self, place: Place, name: str, settings: dict[str, str], disk: Disk) -> None:
        self.name = name
        self.clock = Clock(place.folder / f"{name}.clock")
        self.port: int | None = None
        self._place = place
        self._disk = disk
        self._program = place.program("e2e-server", "styx-server")
        self._environment = {**place.environment(), **self.clock.environment, **settings}
        self._lock = threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        self._stopped = False
        self._keeper = threading.Thread(target=self._keep, daemon=True)

    def start(self) -> None:
        self._place.cleanup.callback(self._stop)
        self._keeper.start()

    def kill(self) -> None:
        with self._lock:
            self.port = None
            if self._process:
                self._process.kill()

    def now(self) -> float:
        """By its own word."""
        with closing(HTTPConnection(LOOPBACK, self.port, timeout=PATIENCE)) as connection:
            connection.request("GET", "/v1/styx/info")
            return datetime.fromisoformat(json.load(connection.getresponse())["time"]).timestamp()

    def command(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Runs another command of the program, with this server's settings and clock."""
        return subprocess.run(
            [self._program, *arguments],
            env=self._environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )

    def _stop(self) -> None:
        self._stopped = True
        self.kill()
        self._keeper.join()

    def _keep(self) -> None:
        while process := self._spawn():
            served = self._follow(process)
            # It may refuse to start while a store is away or full.
            if process.returncode != -signal.SIGKILL and (served or process.returncode != 1):
                self._place.journal.find("programs", f"{self.name} ended with {process.returncode}")
            if not served:
                time.sleep(0.1)

    def _spawn(self) -> subprocess.Popen[str] | None:
        with self._lock:
            if self._stopped:
                return None
            self._process = subprocess.Popen(
                [self._program, "serve", "--listen", "127.0.0.1:0"],
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                restore_signals=False,
                start_new_session=True,
            )
            self._disk.used_by(self._process.pid)
            return self._process

    def _follow(self, process: subprocess.Popen[str]) -> bool:
        """Copies its output to its log until it ends, and says whether it got as far as listening."""
        served = False
        with process, (self._place.folder / f"{self.name}.log").open("a", buffering=1) as log:
            for line in process.stdout or ():
                log.write(line)
                if line.startswith("Styx is listening on"):
                    served, self.port = True, int(line.rpartition(":")[2])
                elif "panicked at" in line:
                    self._place.journal.find("programs", f"{self.name}: {line.strip()}")
            self.port = None
            self._disk.used_by(None)
        return served
