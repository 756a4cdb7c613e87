"""Many requests at once from one caller, each within its limits. They must not shut others out, or pass the cap."""

import select
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

from .client import API, KIB, MIB
from .keys import Key
from .report import Report
from .world import World


def large_bodies(world: World, report: Report) -> None:
    wallet = Key.new()
    newcomer = wallet.sign_in(world.stranger, wallet.address)
    with ExitStack() as held:
        stalled = [held.enter_context(newcomer.connect()) for _ in range(8)]
        for connection in stalled:
            connection.sendall(newcomer.head("POST", f"{API}/account", MIB) + b" " * 65 * KIB)
        time.sleep(1)
        reply = world.ada.golem.call("POST", f"{API}/entries", b'{"content": "x"}'.ljust(100 * KIB))
        waited = reply.seconds > 25 and select.select(stalled, [], [], 1)[0]
        case = "100 KiB of JSON, beside a newcomer's 8 large bodies that have stopped"
        if waited:
            report.note(case, "it had to wait until they timed out", str(reply.status), reply.seconds)
        else:
            report.served(case, reply)


def dense_json(world: World, report: Report) -> None:
    """Of all JSON, a list of digits takes the most memory for its length."""
    body = b'{"entries": [{"content": "x", "metadata": {"a": [' + b"0," * (4 * MIB - 100) + b"0]}}]}"
    with ThreadPoolExecutor(4) as pool:
        asked = [pool.submit(world.ada.golem.call, "POST", f"{API}/entries/batch", body) for _ in range(4)]
        for number, reply in enumerate(asked, 1):
            report.refused(
                f"8 MiB of digits in a batch, {number} of 4 at once",
                reply.result(),
                413,
                "too_large",
                "1048576",
            )


def long_heads(world: World, report: Report) -> None:
    with ExitStack() as held:
        for _ in range(2000):
            connection = held.enter_context(world.stranger.connect())
            with suppress(BrokenPipeError, ConnectionResetError):
                connection.sendall(b"GET /healthz HTTP/1.1\r\nX-Padding: " + b"x" * 400 * KIB)
        time.sleep(2)
        report.served(
            "a request beside 2,000 unfinished heads of 400 KiB",
            world.ada.golem.call("GET", f"{API}/entries"),
        )
