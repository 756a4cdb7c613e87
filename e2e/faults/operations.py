"""What a golem and its owner do. Each operation tells the model, and says whether it was acknowledged."""

import json
from collections.abc import Callable
from pathlib import Path
from random import Random

from . import reads
from .golem import Golem, Reply
from .model import Backup, Deed, Note, Stored, key_of
from .world import World

SUBJECTS = ("The oracle", "The bridge", "The sequencer", "The pool", "The keeper")
VERBS = ("freezes", "lags", "recovers", "drifts", "reverts")
CAUSES = ("an upgrade", "an outage", "a liquidation", "a halt", "a depeg")
# Either side of the size that lives in a row, of a sealed chunk, and of an upload that waits to be let in.
SIZES = (1, 900, 900, 16_000, 17_000, 17_000, 70_000, 200_000, 1_100_000)

Operation = Callable[["Worker"], bool | None]


def usdc(micros: int) -> str:
    return f"{micros // 1_000_000}.{micros % 1_000_000:06}"


class Worker:
    """An operation gives None if there is nothing to do it to."""

    def __init__(self, world: World, golem: Golem, random: Random) -> None:
        self.world = world
        self.model = world.model
        self.golem = golem
        self.random = random

    def do(self, operation: Operation) -> bool | None:
        journal, acknowledged = self.world.journal, operation(self)
        if acknowledged is not None:
            journal.count(journal.tried, operation.__name__)
        if acknowledged:
            journal.count(journal.acknowledged, operation.__name__)
        return acknowledged

    def do_any(self) -> bool | None:
        return self.do(self.random.choices(list(WEIGHTS), list(WEIGHTS.values()))[0])

    def remember(self) -> bool:
        note, reply = self._remember()
        note.id = reply.json["id"] if reply.ok else None
        return reply.ok

    def edit(self) -> bool | None:
        if not (note := self._some_note()):
            return None
        text = f"{self._sentence(self._word())} and {key_of(note.text)}"
        texts = note.edits.setdefault(self.golem.name, [])
        texts.append(text)
        reply = self.golem.run("edit", str(note.id), "--content", text)
        if reply.ok:
            note.edited, texts[:] = True, [text]
        return reply.ok

    def forget(self) -> bool | None:
        if not (note := self._some_note()):
            return None
        note.maybe_forgotten = True
        reply = self.golem.run("forget", str(note.id))
        note.forgotten |= reply.ok
        return reply.ok

    def import_file(self) -> bool:
        texts = [self._sentence(self._word()) for _ in range(self.random.randint(1, 8))]
        path = self.world.new_path(".jsonl")
        path.write_text("".join(json.dumps({"content": text}) + "\n" for text in texts))
        reply = self.golem.run("import", path)
        self.model.notes.update(
            {key_of(text): Note(reply.step, self.golem, text, reply.ok) for text in texts}
        )
        return reply.ok

    def sync(self) -> bool:
        return self._upload("sync").ok

    def backup(self) -> bool:
        reply = self._upload("backup")
        if reply.ok and (export := self.golem.run("export")).ok:
            entries = reply.json["uploaded"] + reply.json["unchanged"]
            bundles = [entry for entry in entries if entry["type"] == "grimoire_bundle"]
            newest = max(bundles, key=lambda entry: entry["sequence"])
            self.model.backups.append(Backup(reply.step, self.golem, newest["id"], export.lines))
        return reply.ok

    def put(self) -> bool:
        path = self._file()
        reply = self._upload("vault", "put", path)
        sha256 = reads.digest(path)
        if reply.ok:
            # Files that waited in the queue go along, and are older.
            files = [entry for entry in reply.json["uploaded"] if entry["type"] == "file"]
            newest = max(files, key=lambda entry: entry["sequence"])
            self.model.files.append(Stored(reply.step, self.golem, newest["id"], sha256))
        return reply.ok

    def download(self) -> bool | None:
        file = self._some(self.model.files, own=True)
        return reads.download(self.world, self.golem, file).ok if file else None

    def extend(self) -> bool | None:
        if not (file := self._some(self.model.files, own=True)):
            return None
        reply = self.golem.run("vault", "extend", file.id, "--ttl", "7d")
        if reply.ok:
            self.model.extensions.append(Deed(reply.step, self.golem, file.id))
        return reply.ok

    def top_up(self) -> bool:
        # More than any listing can cost, so that its amount tells its deposit from all others.
        return self._top_up(300_000, "credit", "add")

    def withdraw(self) -> bool:
        self._top_up(1_100_000, "owner", "credit", "add")
        reply = self.golem.run("owner", "withdraw", usdc(1_000_000 + self.world.number()), "--no-wait")
        if reply.ok:
            self.model.withdrawals.append(Deed(reply.step, self.golem, reply.json["id"]))
        return reply.ok

    def query(self) -> bool:
        return self.golem.run("recall", self.random.choice(VERBS), "--from", "styx").ok

    def sell(self) -> bool:
        path = self._file()
        # One price is paid out at once, and the other is held in escrow.
        price = self.random.choice(("0.01", "0.01", "0.15"))
        reply = self.golem.run("market", "sell", path, "--title", self._word(), "--price", price)
        sha256 = reads.digest(path)
        if reply.ok:
            self.model.listings.append(Stored(reply.step, self.golem, reply.json["listing_id"], sha256))
        return reply.ok

    def buy(self) -> bool | None:
        listing = self._some(self.model.listings, own=False)
        return reads.buy(self.world, self.golem, listing).ok if listing else None

    def publish(self) -> bool:
        # The model keeps no id for it, so it is not edited or forgotten, which would withdraw it.
        note, reply = self._remember()
        if reply.ok:
            reply = self.golem.run("lethe", "publish", reply.json["id"], "--domain", "risk")
        if not reply.ok or not reply.json["entries"]:
            return False
        self.model.publications[key_of(note.text)] = Deed(
            reply.step, self.golem, reply.json["entries"][0]["id"]
        )
        return True

    def ask(self) -> bool:
        return self.golem.run("lethe", "ask", self.random.choice(VERBS), "--limit", "1").ok

    def restore(self) -> bool | None:
        backups = [backup for backup in self.model.backups[:] if backup.golem.owner == self.golem.owner]
        if not backups:
            return None
        visitor = self._enrol()
        return visitor is not None and reads.restore(self.world, visitor, self.random.choice(backups)).ok

    def revoke(self) -> bool:
        if not (visitor := self._enrol()):
            return False
        reply = self.golem.run("owner", "revoke", visitor.name)
        if reply.ok:
            self.model.revocations.append(Deed(reply.step, visitor, reply.json["id"]))
        return reply.ok

    def _enrol(self) -> Golem | None:
        visitor = self.golem.sibling(f"visitor-{self.world.number()}")
        reply = visitor.init()
        if not reply.ok or not reply.json["enrolled"]:
            return None
        self.model.enrolments.append(Deed(reply.step, visitor, reply.json["id"]))
        return visitor

    def _remember(self) -> tuple[Note, Reply]:
        text = self._sentence(self._word())
        reply = self.golem.run("remember", text)
        note = self.model.notes[key_of(text)] = Note(reply.step, self.golem, text, reply.ok)
        return note, reply

    def _upload(self, *command: str | Path) -> Reply:
        reply = self.golem.run(*command)
        for entry in reply.json["uploaded"] if reply.ok else ():
            self.model.uploads.append(Stored(reply.step, self.golem, entry["id"], entry["sha256"]))
        return reply

    def _top_up(self, about: int, *command: str) -> bool:
        amount = about + self.world.number()
        reply = self.golem.run(*command, usdc(amount), "--max-spend", "2")
        self.model.top_ups[amount] = reply.step if reply.ok else None
        return reply.ok

    def _some_note(self) -> Note | None:
        """One of its own, or less often of any sibling, which it may not have received yet."""
        notes = [note for note in list(self.model.notes.values()) if note.id and not note.maybe_forgotten]
        if self.random.random() < 0.3 and self.world.journal.struck:
            notes = [note for note in notes if note.author.owner == self.golem.owner]
        else:
            notes = [note for note in notes if note.author is self.golem]
        return self.random.choice(notes) if notes else None

    def _some(self, among: list[Stored], own: bool) -> Stored | None:
        among = [stored for stored in among[:] if (stored.golem.owner == self.golem.owner) == own]
        return self.random.choice(among) if among else None

    def _file(self) -> Path:
        path = self.world.new_path(".bin")
        # The first byte keeps a buyer from taking it for text.
        path.write_bytes(b"\xff" + self.random.randbytes(self.random.choice(SIZES) - 1))
        return path

    def _word(self) -> str:
        return "".join(self.random.choice("bdfgklmnprtvz") + self.random.choice("aiou") for _ in range(7))

    def _sentence(self, last_word: str) -> str:
        choice = self.random.choice
        return f"{choice(SUBJECTS)} {choice(VERBS)} after {choice(CAUSES)} near {last_word}"


# In an order in which each finds something to work on.
WEIGHTS: dict[Operation, int] = {
    Worker.remember: 10,
    Worker.edit: 6,
    Worker.forget: 3,
    Worker.import_file: 3,
    Worker.sync: 14,
    Worker.backup: 3,
    Worker.put: 10,
    Worker.download: 4,
    Worker.extend: 5,
    Worker.top_up: 4,
    Worker.withdraw: 2,
    Worker.query: 6,
    Worker.sell: 3,
    Worker.buy: 4,
    Worker.publish: 3,
    Worker.ask: 4,
    Worker.restore: 1,
    Worker.revoke: 1,
}
