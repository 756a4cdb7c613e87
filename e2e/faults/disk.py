"""A folder that can run out of room: a tmpfs of its own, or else a limit on the size of files."""

import resource
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

ROOMY = 2 << 30


class Disk:
    def __init__(self, path: Path, mounted: bool) -> None:
        self.path = path
        self._mounted = mounted
        self._file_limit = resource.RLIM_INFINITY
        self._user: int | None = None
        path.mkdir()
        if mounted:
            subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={ROOMY}", "tmpfs", path], check=True)

    def used_by(self, pid: int | None) -> None:
        """Names the process that writes here. It must ignore SIGXFSZ."""
        self._user = pid
        self._limit_files(self._file_limit)

    def fill(self, room: int) -> None:
        if not self._mounted:
            self._limit_files(room)
            return
        # The kernel refuses a size under what is in use, which may have grown since it was read.
        while self._resize(max(shutil.disk_usage(self.path).used + room, 1)).returncode:
            self._resize(ROOMY).check_returncode()

    def clear(self) -> None:
        if self._mounted:
            self._resize(ROOMY).check_returncode()
        else:
            self._limit_files(resource.RLIM_INFINITY)

    def close(self, keep: bool) -> None:
        """With `keep`, its files stay at its path."""
        if not self._mounted:
            return
        copy = self.path.with_suffix(".copy")
        if keep:
            shutil.copytree(self.path, copy)
        subprocess.run(["umount", "--lazy", self.path], check=True)
        if keep:
            copy.replace(self.path)

    def _resize(self, size: int) -> subprocess.CompletedProcess[bytes]:
        command = ["mount", "--options-mode", "ignore", "-o", f"remount,size={size}", str(self.path)]
        return subprocess.run(command, capture_output=True, check=False)

    def _limit_files(self, size: int) -> None:
        self._file_limit = size
        if not self._mounted and (pid := self._user):
            with suppress(ProcessLookupError):
                resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
