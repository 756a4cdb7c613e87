"""Clients that dribble, stop or never read, all at once. Each must be dropped in the time that docs/api.md gives."""

import os
import select
import socket
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress

from .client import API, BINARY, KIB, MIB, PATIENCE, Client, Reply, read_reply
from .report import Report
from .sealing import zstd
from .world import World

# Seconds.
HEAD, SILENCE, JSON, UPLOAD = 75, 30, 60, 120
# What a busy machine may add to a time-out, and the time between the bytes of a dribble.
SLACK, DRIP = 10, 2


def judge(report: Report, case: str, reply: Reply, limit: int, status: int) -> None:
    """A status of 0 is a connection that is closed with no reply."""
    right = reply.status == status and limit - 1 <= reply.seconds <= limit + SLACK
    fault = None if right else f"wanted {status or 'it closed'} after {limit} s"
    report.note(
        case,
        fault,
        f"{reply.status} {reply.code}, {reply.detail}" if reply.status else "closed",
        reply.seconds,
    )


def dawdle(client: Client, start: bytes, drips: bytes) -> Reply:
    """Sends `start`, and then `drips` a byte at a time, until the server answers or closes."""
    began = time.monotonic()
    with client.connect() as connection:
        connection.sendall(start)
        with suppress(OSError):
            for byte in drips[: PATIENCE // DRIP]:
                if select.select([connection], [], [], DRIP)[0]:
                    break
                connection.sendall(bytes([byte]))
        return read_reply(connection, began)


def idle(client: Client, report: Report) -> None:
    with ExitStack() as held:
        began, crowd = time.monotonic(), [held.enter_context(client.connect()) for _ in range(500)]
        crowd[0].sendall(client.head("GET", "/healthz", 0))
        read_reply(crowd[0], began)
        judge(report, "a connection that is idle after a request", read_reply(crowd[0], began), HEAD, 0)
        judge(report, "500 idle connections", [read_reply(each, began) for each in crowd][-1], HEAD, 0)


def never_read(client: Client, path: str, report: Report) -> None:
    """Only reading shows whether it was dropped, so this reads once it should have been."""
    began = time.monotonic()
    with client.connect() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 64 * KIB)
        connection.sendall(client.head("GET", path, 0))
        time.sleep(HEAD + SLACK)
        reply = read_reply(connection, began)
    fault = f"wanted it closed within {HEAD} s" if reply.status else None
    seen = f"{reply.status}, and then all {len(reply.body)} bytes" if reply.status else "cut short"
    report.note("a download that is not read", fault, seen, reply.seconds)


def run(world: World, report: Report) -> None:
    golem, stranger = world.ada.golem, world.stranger
    # More than the buffers of both sockets hold.
    download = f"{API}/entries/{world.ada.store(zstd(os.urandom(16 * MIB)))}/content"
    head, post = b"GET /healthz HTTP/1.1\r\nX-Padding: ", stranger.head("POST", f"{API}/sessions", KIB) + b"{"
    sealed = [world.ada.seal(zstd(os.urandom(32 * KIB))) for _ in range(2)]
    upload = [golem.head("POST", f"{API}/entries?ttl=7d", len(each), BINARY) + each[:KIB] for each in sealed]
    cases = [
        ("a head that stops", head, b"", HEAD, 0),
        ("a head that dribbles", head, b"x" * KIB, HEAD, 0),
        ("JSON that stops", post, b"", SILENCE, 408),
        ("JSON that dribbles", post, b" " * KIB, JSON, 408),
        ("an upload that stops", upload[0], b"", SILENCE, 408),
        ("an upload that dribbles", upload[1], sealed[1][KIB:], UPLOAD, 408),
    ]

    def try_case(case: str, start: bytes, drips: bytes, limit: int, status: int) -> None:
        judge(report, case, dawdle(stranger, start, drips), limit, status)

    with ThreadPoolExecutor(len(cases) + 2) as pool:
        running = [pool.submit(try_case, *case) for case in cases]
        running += [pool.submit(idle, stranger, report), pool.submit(never_read, golem, download, report)]
        others = []
        while wait(running, timeout=5).not_done:
            for party in (world.ada, world.bo):
                others.append(party.golem.call("POST", f"{API}/entries?ttl=7d", party.seal(), BINARY))
        for case in running:
            case.result()
    worst = max(others, key=lambda reply: (reply.status != 201, reply.seconds))
    report.served(f"the slowest of {len(others)} uploads by others meanwhile", worst)
