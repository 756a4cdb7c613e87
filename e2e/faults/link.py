"""A TCP proxy on loopback that can be cut or stalled, and can act at a chosen point of an exchange."""

import socket
import struct
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

LOOPBACK = "127.0.0.1"


@dataclass(eq=False)
class Connection:
    client: socket.socket
    upstream: socket.socket
    port: int
    awaiting_reply: list["Trap"] = field(default_factory=list)

    def drop(self) -> None:
        for end in (self.client, self.upstream):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


@dataclass(eq=False)
class Trap:
    """Acts before a request that has `mark` in it is passed on, or before its reply is."""

    mark: bytes
    on_reply: bool
    action: Callable[[Connection], object]
    sprung: threading.Event = field(default_factory=threading.Event)


class Link:
    def __init__(self, ports: Callable[[], list[int]]) -> None:
        """Each new connection goes to the next of `ports`."""
        self._ports = ports
        self._listener = socket.create_server((LOOPBACK, 0), backlog=128)
        self.port: int = self._listener.getsockname()[1]
        self.url = f"http://{LOOPBACK}:{self.port}"
        self._lock = threading.Lock()
        self._connections: set[Connection] = set()
        self._traps: list[Trap] = []
        self._is_cut = False
        self._flowing = threading.Event()
        self._flowing.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        with self._lock:
            self._is_cut = True
            for connection in self._connections:
                connection.drop()

    def stall(self) -> None:
        self._flowing.clear()

    def mend(self) -> None:
        self._is_cut = False
        self._flowing.set()

    def close(self) -> None:
        self.cut()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def spring(self, trap: Trap, seconds: float) -> bool:
        """Sets the trap, and says whether it acted. It is taken away if nothing comes in time."""
        with self._lock:
            self._traps.append(trap)
        if not trap.sprung.wait(seconds) and self._take(trap):
            return False
        return trap.sprung.wait()

    def _take(self, trap: Trap) -> bool:
        with self._lock:
            is_set = trap in self._traps
            if is_set:
                self._traps.remove(trap)
            return is_set

    def _accept(self) -> None:
        turn = 0
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                turn += 1
                threading.Thread(target=self._serve, args=(client, turn), daemon=True).start()

    def _serve(self, client: socket.socket, turn: int) -> None:
        with client, suppress(OSError):
            ports = self._ports()
            if self._is_cut or not ports:
                client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                return
            port = ports[turn % len(ports)]
            with socket.create_connection((LOOPBACK, port)) as upstream:
                connection = Connection(client, upstream, port)
                with self._lock:
                    self._connections.add(connection)
                replies = threading.Thread(target=self._pump, args=(connection, True), daemon=True)
                replies.start()
                self._pump(connection, False)
                replies.join()
                with self._lock:
                    self._connections.remove(connection)

    def _pump(self, connection: Connection, is_reply: bool) -> None:
        source, sink = connection.client, connection.upstream
        if is_reply:
            source, sink = sink, source
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while chunk := source.recv(1 << 16):
                for trap in self._due(connection, is_reply, chunk):
                    if self._take(trap):
                        try:
                            trap.action(connection)
                        finally:
                            trap.sprung.set()
                self._flowing.wait()
                sink.sendall(chunk)
        connection.drop()

    def _due(self, connection: Connection, is_reply: bool, chunk: bytes) -> list[Trap]:
        with self._lock:
            if is_reply:
                due, connection.awaiting_reply = connection.awaiting_reply, []
                return due
            marked = [trap for trap in self._traps if trap.mark in chunk]
            connection.awaiting_reply += [trap for trap in marked if trap.on_reply]
            return [trap for trap in marked if not trap.on_reply]
