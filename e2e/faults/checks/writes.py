"""Every write that was acknowledged can be read, and is right."""

import json
from collections import defaultdict

from .. import reads
from ..golem import Golem, Reply
from ..model import Backup, key_of
from ..world import World

# How many of a golem's entries are looked for in the searchable index.
SAMPLE = 25


def check(world: World) -> None:
    for golem in world.golems:
        _check_notes(world, golem)
        _check_backups(world, golem)
    _check_vault(world)
    for steward in world.stewards:
        _check_index(world, steward)
        _check_roster(world, steward)
        _check_lethe(world, steward)
        _check_market(world, steward)


def _check_notes(world: World, golem: Golem) -> None:
    found = defaultdict(list)
    for entry in golem.must("export").entries.values():
        if not entry["metadata"].keys() & {"lethe", "marketplace"}:
            found[key_of(entry["content"])].append(entry["content"])
    for key, note in world.model.notes.items():
        if note.author.owner != golem.owner:
            continue
        allowed = [] if note.forgotten else [[text] for text in note.texts()]
        if note.maybe_forgotten or not note.acknowledged:
            allowed.append([])
        if (texts := found.pop(key, [])) not in allowed:
            world.journal.find("writes", f"{golem.name} has {texts}, and not one of {allowed}", note.step)
    for texts in found.values():
        world.journal.find("writes", f"{golem.name} has {texts}, which its owner's golems never wrote")


def _check_backups(world: World, golem: Golem) -> None:
    export = golem.must("export")
    backups = {backup.bundle: backup for backup in world.model.backups if backup.golem is golem}
    for backup in [*backups.values(), Backup(export.step, golem, None, export.lines)]:
        visitor = golem.sibling(f"reader-{world.number()}")
        visitor.init()
        reply = reads.restore(world, visitor, backup)
        _expect(world, reply, str(backup), backup.step)
    verify = golem.run("verify")
    _expect(world, verify, f"what {golem.name} has in the Vault", verify.step)


def _check_vault(world: World) -> None:
    # No command lists a clade's batches. `audit` holds the bytes to these hashes.
    hashes = {id: sha256 for id, sha256 in world.stack.sql("SELECT id, sha256 FROM vault_entries")}
    for upload in world.model.uploads:
        if hashes.get(upload.id) != upload.sha256:
            world.journal.find("writes", f"the upload {upload.id} is lost or changed", upload.step)
    for file in world.model.files:
        _expect(world, reads.download(world, file.golem, file), f"the file {file.id}", file.step)


def _check_index(world: World, golem: Golem) -> None:
    notes = {
        key: note
        for key, note in world.model.notes.items()
        if note.author is golem and note.acknowledged and not note.maybe_forgotten
    }
    keys = list(notes)[:: len(notes) // SAMPLE + 1]
    for key, texts in zip(keys, _search(world, golem, "styx", keys, "content"), strict=True):
        if not set(texts) & set(notes[key].texts()):
            world.journal.find("writes", f"the searchable index gives {texts} for {key}", notes[key].step)


def _check_lethe(world: World, golem: Golem) -> None:
    deeds = {key: deed for key, deed in world.model.publications.items() if deed.golem.owner != golem.owner}
    for deed, ids in zip(deeds.values(), _search(world, golem, "lethe", list(deeds), "id"), strict=True):
        if deed.id not in ids:
            world.journal.find("writes", f"Lethe does not give {deed.id}", deed.step)


def _check_roster(world: World, steward: Golem) -> None:
    roster = {golem["id"]: golem for golem in steward.must("owner", "list").json["items"]}
    for deed in world.model.enrolments:
        if deed.golem.owner == steward.owner and deed.id not in roster:
            world.journal.find("writes", f"{deed.golem.name} is not enrolled", deed.step)
    for deed in world.model.revocations:
        if deed.golem.owner == steward.owner and (
            not roster.get(deed.id, {}).get("revoked_at") or deed.golem.run("vault", "list").ok
        ):
            world.journal.find("writes", f"{deed.golem.name} is not revoked", deed.step)


def _check_market(world: World, buyer: Golem) -> None:
    for listing in world.model.listings:
        if listing.golem.owner != buyer.owner:
            _expect(world, reads.buy(world, buyer, listing), f"the listing {listing.id}", listing.step)


def _search(world: World, golem: Golem, source: str, queries: list[str], field: str) -> list[list[str]]:
    """That field of each query's hits."""
    if not queries:
        return []
    path = world.new_path(".txt")
    path.write_text("\n".join(queries))
    answers = golem.must("recall", "--queries", path, "--from", source).output.splitlines()
    return [[hit[field] for hit in json.loads(answer)["hits"]] for answer in answers]


def _expect(world: World, reply: Reply, what: str, step: int) -> None:
    if not reply.ok:
        world.journal.find("writes", f"{what} cannot be read: {reply.error}", step)
