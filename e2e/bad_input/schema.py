"""Has Schemathesis call every route of the server's own OpenAPI document, as each kind of caller."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from .report import Report
from .stock import stock
from .world import World

CALLERS = ["stranger", "golem", "operator"]
# The one route that has the server call a URL. A made-up URL could be anyone's.
LEFT_OUT = "POST /v1/styx/lethe/pulse/subscriptions"
# What takes away that which other routes need, and last what takes away the caller.
REMOVALS = r"^DELETE |/(takedown|removal|suspension|ruling|cancel|revoke|rekey)$"
ENDINGS = r"^DELETE /v1/styx/(account|sessions/current)$"
ROUNDS = {
    "most routes": ["--exclude-name-regex", REMOVALS],
    "removals": ["--include-name-regex", REMOVALS, "--exclude-name-regex", ENDINGS],
    "endings": ["--include-name-regex", ENDINGS],
}


def run(world: World, report: Report, options: argparse.Namespace) -> None:
    folder, given = world.server.folder, stock(world)
    signers = {"stranger": None, "golem": world.ada.cli.key.secret, "operator": world.ada.cli.owner.secret}
    calls: list[list[str]] = []
    for name, selection in ROUNDS.items():
        for caller in (caller for caller in CALLERS if caller in options.callers):
            tally, began = folder / f"{caller}, {name}.tsv", time.monotonic()
            tally.touch()
            brief = {
                **given,
                "port": world.stranger.port,
                "owner": world.ada.cli.owner.address,
                "signer": signers[caller],
                "seed": options.seed,
                "tally": str(tally),
            }
            fault = schemathesis(world, brief, [*selection, f"--max-examples={options.examples}"])
            made = [line.split("\t") for line in tally.read_text().splitlines()]
            calls += made
            fault = fault if made else fault or "no request was made"
            report.note(f"{caller}, {name}", fault, summary(made), time.monotonic() - began)

    routes = {route for route, _ in calls if route}
    served = {route for route, status in calls if route and status.startswith("2")}
    print(f"In all, {summary(calls)}. {len(served)} of {len(routes)} routes also gave a success; not:")
    print("\n".join(f"  {route}" for route in sorted(routes - served)))
    errors = world.server.errors()
    report.note("no error is logged", "\n".join(errors[:10]) or None, f"{len(errors)} errors")
    report.exited("the audit", world.server.command("audit"), "", status=0)


def schemathesis(world: World, brief: dict[str, object], arguments: list[str]) -> str | None:
    """What it printed, if it failed."""
    command = [
        *(str(Path(sys.executable).with_name("schemathesis")), "run", f"{world.server.url}/openapi.json"),
        *("--phases=coverage,fuzzing", "--checks=no_fault", "--exclude-name", LEFT_OUT),
        *(f"--seed={brief['seed']}", "--generation-database=none", "--no-shrink", "--continue-on-failure"),
        *("--max-redirects=0", "--request-timeout=60", "--generation-with-security-parameters=false"),
        *("--suppress-health-check=all", "--warnings=off", "--no-color", *arguments),
    ]
    env = {**os.environ, "SCHEMATHESIS_HOOKS": "bad_input.hooks", "BAD_INPUT_BRIEF": json.dumps(brief)}
    ended = subprocess.run(command, env=env, cwd=world.server.folder, capture_output=True, check=False)
    return (ended.stdout + ended.stderr).decode(errors="replace") if ended.returncode else None


def summary(calls: list[list[str]]) -> str:
    counts = sorted(Counter(status for _, status in calls).items())
    return f"{len(calls)} requests ({', '.join(f'{status}: {count}' for status, count in counts)})"
