"""Reads that are held against the model, both among the faults and after them.

Each gives the reply, since a failure is only a finding once the faults are over."""

import hashlib
from pathlib import Path

from .golem import Golem, Reply
from .model import Backup, Deed, Stored, differences
from .world import World


def digest(path: Path) -> str:
    """Of a file that has served, and is removed."""
    sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
    path.unlink()
    return sha256


def download(world: World, golem: Golem, file: Stored) -> Reply:
    return _fetch(world, golem, file, "vault", "download")


def buy(world: World, golem: Golem, listing: Stored) -> Reply:
    reply = _fetch(world, golem, listing, "market", "buy")
    if reply.ok:
        world.model.purchases.append(Deed(reply.step, golem, reply.json["purchase"]["id"]))
    return reply


def restore(world: World, visitor: Golem, backup: Backup) -> Reply:
    """Into a golem that is empty."""
    which = ["--bundle", backup.bundle] if backup.bundle else []
    reply = visitor.run("restore", "--golem", backup.golem.name, *which)
    if not reply.ok:
        return reply
    flaws = reply.json["gaps"] + reply.json["skipped"]
    export = visitor.run("export")
    if export.ok and (flaws := flaws + differences(backup.entries, export.lines)):
        text = f"{backup} came back at step {reply.step} with these wrong: {flaws[:5]}"
        world.journal.find("writes", text, backup.step)
    return export


def _fetch(world: World, golem: Golem, stored: Stored, *command: str) -> Reply:
    path = world.new_path()
    reply = golem.run(*command, stored.id, "-o", path)
    if reply.ok and digest(path) != stored.sha256:
        world.journal.find("writes", f"{stored.id} had other bytes at step {reply.step}", stored.step)
    return reply
