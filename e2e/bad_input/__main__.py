"""The command line. Each trial has a server of its own, in a folder under the current one."""

import argparse
import resource
import signal
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import bombs, crowds, local, schema, sizes, slow
from .programs import Server
from .report import Report
from .world import World

Trial = Callable[[World, Report], None]
LIMITS: dict[str, list[Trial]] = {
    "sizes": [sizes.run],
    "bombs": [bombs.run],
    "local": [local.run],
    "crowds": [crowds.large_bodies, crowds.dense_json, crowds.long_heads],
    "slow": [slow.run],
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bad-input")
    parser.add_argument(
        "parts", nargs="*", help=f"schema, limits, or of the limits {', '.join(LIMITS)} [all]"
    )
    parser.add_argument(
        "--examples", type=int, default=20, help="random requests for each route and caller [20]"
    )
    parser.add_argument("--seed", type=int, default=1, help="for those requests [1]")
    parser.add_argument("--callers", nargs="+", choices=schema.CALLERS, default=schema.CALLERS)
    parser.add_argument("--memory", type=int, default=512, help="each program's cap, in MiB [512]")
    options = parser.parse_args()

    parts: dict[str, list[Trial]] = {"schema": [partial(schema.run, options=options)], **LIMITS}
    asked = options.parts or ["schema", "limits"]
    names = [name for part in asked for name in (LIMITS if part == "limits" else [part])]
    if unknown := set(names) - set(parts):
        parser.error(f"there is no part called {', '.join(unknown)}")

    # For crowds of connections. The servers inherit it.
    _, files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (files, files))
    # So that the servers are stopped.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    report = Report()
    for name in dict.fromkeys(names):
        print(f"\n== {name}")
        for number, trial in enumerate(parts[name]):
            with Server(Path(f"{name}-{number}").absolute(), options.memory << 20) as server:
                report.attempt(f"the rest of {name}", trial, World(server), report)
                report.note(
                    "the server lives, with no panic", server.faults(), f"peak {server.peak() >> 20} MiB"
                )
    return report.finish()


sys.exit(main())
