"""The limits of what a golem serves: its local API and its gateway."""

import socket
import time
from contextlib import ExitStack
from urllib.parse import urlsplit

from .client import HOST, MIB, read_reply
from .programs import Daemon
from .report import Report
from .world import DEEP_ENTRY, World


def run(world: World, report: Report) -> None:
    for trial in (local_api, gateway):
        report.attempt(trial.__name__, trial, world, report)


def lives(report: Report, name: str, daemon: Daemon) -> None:
    report.note(f"{name} lives, with no panic", daemon.faults(), f"peak {daemon.peak() >> 20} MiB")


def local_api(world: World, report: Report) -> None:
    golem = world.ada.cli
    with golem.start("api.url", "run") as daemon, ExitStack() as held:
        api = daemon.client.bearing((golem.home / "api.token").read_text().strip())
        entry = b'{"content": "x"}'
        report.served("a local body of 2 MiB", api.call("POST", "/v1/entries", entry.ljust(2 * MIB)))
        reply = api.call("POST", "/v1/entries", entry.ljust(2 * MIB + 1))
        report.refused("a local body of 2 MiB and a byte", reply, 413, "too_large", "")
        reply = api.call("POST", "/v1/entries", DEEP_ENTRY)
        report.refused("a local body 400,000 levels deep", reply, 400, "invalid_request", "recursion|deep")
        # Refused or kept, it must not make an export that cannot be imported.
        api.call("POST", "/v1/entries", {"content": "x", "metadata": {"a": "x" * MIB}})
        (world.server.folder / "export.jsonl").write_text(golem.run("export").stdout)
        outcome = golem.run("import", "export.jsonl", "--dry-run")
        report.exited("importing an export, after an entry of over 1 MiB", outcome, "", status=0)
        for _ in range(64):
            stream = held.enter_context(api.connect())
            stream.sendall(api.head("GET", "/v1/events", 0))
            stream.recv(1)
        report.refused("a 65th stream", api.call("GET", "/v1/events"), 429, "rate_limited", "64")
        report.served("the state, beside 64 streams that are not read", api.call("GET", "/v1/state"))
        lives(report, "golem run", daemon)


def gateway(world: World, report: Report) -> None:
    # No request should get as far as this provider, which never answers.
    with socket.create_server((HOST, 0)) as provider, ExitStack() as held:
        options = ["--listen", f"{HOST}:0", "--openai", f"http://{HOST}:{provider.getsockname()[1]}/v1"]
        daemon = held.enter_context(world.bo.cli.start("gateway.url", "gateway", *options))
        client, path = daemon.client, f"{urlsplit(daemon.url).path}/v1/chat/completions"
        reply = client.call("POST", path, b" " * (64 * MIB + 1))
        report.refused("a prompt of 64 MiB and a byte", reply, 413, "", "67108864")

        began, waiting = time.monotonic(), [held.enter_context(client.connect()) for _ in range(128)]
        for connection in waiting:
            connection.sendall(client.head("POST", path, 2, {"Expect": "100-continue"}))
            # It asks for the body once the request has its place.
            connection.recv(100)
        report.refused("a 129th prompt at once", client.call("POST", path, b"{}"), 429, "", "128")
        reply = read_reply(waiting[0], began)
        report.refused("a prompt that never comes", reply, 413, "", "a minute")
        lives(report, "golem gateway", daemon)
