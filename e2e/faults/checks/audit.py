"""`styx-server audit` is clean."""

import json

from ..world import World


def check(world: World) -> None:
    step = world.journal.step("styx-server audit")
    audit = world.stack.servers[0].command("audit", "--json")
    world.journal.note(step, f"exit {audit.returncode} {audit.stdout!r} {audit.stderr!r}")
    faults = json.loads(audit.stdout)["faults"] if audit.stdout else []
    for fault in faults or ([audit.stderr] if audit.returncode else []):
        world.journal.find("audit", str(fault), step)
