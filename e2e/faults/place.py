"""What all parts of a run share: the programs, a folder, the journal, and what must be stopped."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from .disk import Disk
from .journal import Journal, Stuck


@dataclass(frozen=True)
class Place:
    programs: Path
    folder: Path
    can_mount: bool
    journal: Journal
    cleanup: ExitStack

    def program(self, *names: str) -> str:
        for name in names:
            if (self.programs / name).exists():
                return str(self.programs / name)
        raise Stuck(f"{self.programs} has no {' or '.join(names)}")

    def environment(self) -> dict[str, str]:
        return {"PATH": os.environ["PATH"], "HOME": str(self.folder)}

    def disk(self, name: str) -> Disk:
        disk = Disk(self.folder / name, self.can_mount)
        self.cleanup.callback(lambda: disk.close(keep=bool(self.journal.findings)))
        return disk
