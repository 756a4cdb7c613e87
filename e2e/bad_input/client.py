"""HTTP to a program of ours on loopback: whole requests, and sockets for those that are never finished."""

import http.client
import json
import socket
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

HOST = "127.0.0.1"
API = "/v1/styx"
BINARY = {"Content-Type": "application/octet-stream"}
KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
# Seconds. It only ends a case that would hang.
PATIENCE = 200


@dataclass(frozen=True)
class Reply:
    # 0 if the connection ended with no reply.
    status: int
    body: bytes
    seconds: float

    def json(self) -> Any:
        if not 200 <= self.status < 300:
            raise RuntimeError(f"a request that should succeed got {self.status}: {self.detail}")
        return json.loads(self.body or b"null")

    def _member(self, name: str, absent: str) -> str:
        try:
            return str(json.loads(self.body)[name])
        except (ValueError, LookupError, TypeError):
            return absent

    @property
    def code(self) -> str:
        return self._member("code", "")

    @property
    def detail(self) -> str:
        return self._member("detail", self.body[:300].decode(errors="replace"))


def read_reply(connection: socket.socket, began: float) -> Reply:
    try:
        with http.client.HTTPResponse(connection) as response:
            response.begin()
            return Reply(response.status, response.read(), time.monotonic() - began)
    except (OSError, http.client.HTTPException) as error:
        return Reply(0, repr(error).encode(), time.monotonic() - began)


@dataclass(frozen=True)
class Client:
    port: int
    token: str | None = None

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def bearing(self, token: str) -> "Client":
        return replace(self, token=token)

    def connect(self) -> socket.socket:
        return socket.create_connection((HOST, self.port), PATIENCE)

    def head(self, method: str, path: str, length: int, headers: Mapping[str, str] | None = None) -> bytes:
        fields = {"Host": f"{HOST}:{self.port}", "Content-Type": "application/json", **(headers or {})}
        if "Transfer-Encoding" not in fields:
            fields["Content-Length"] = str(length)
        if self.token:
            fields["Authorization"] = f"Bearer {self.token}"
        lines = [f"{method} {path} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items())]
        return "\r\n".join([*lines, "", ""]).encode()

    def send(self, request: bytes) -> Reply:
        began = time.monotonic()
        with self.connect() as connection:
            try:
                connection.sendall(request)
            except (BrokenPipeError, ConnectionResetError):
                pass  # A refusal may have come before the end.
            return read_reply(connection, began)

    def call(
        self, method: str, path: str, body: object = b"", headers: Mapping[str, str] | None = None
    ) -> Reply:
        """A body that is not bytes goes as JSON."""
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        return self.send(self.head(method, path, len(data), headers) + data)
