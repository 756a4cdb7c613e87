"""Small input that would unpack to much, given to a golem: as a file, a backup, a sibling's batch or a purchase."""

import gzip
import json
import uuid
from pathlib import Path

from .client import API, GIB, KIB, MIB
from .keys import Key
from .programs import Golem
from .report import Report
from .sealing import BUNDLE, CLADE_BATCH, zstd
from .world import DEEP_ENTRY, Party, World, sell

LONG = "1048576|1 MiB"


def run(world: World, report: Report) -> None:
    for trial in (imports, sealed_files, bundles, clade_batches, artifacts):
        report.attempt(trial.__name__, trial, world, report)


def gzipped(start: bytes, fill: bytes, size: int = 2 * GIB) -> bytes:
    """`start`, and then about `size` bytes of `fill`, in about a thousandth of that."""
    return gzip.compress(start) + gzip.compress(fill * (8 * MIB // len(fill))) * (size // (8 * MIB))


def imports(world: World, report: Report) -> None:
    golem, folder = world.ada.cli, world.server.folder
    deep = b'{"content": "x", "metadata": {"a": '
    for what, name, content, words in [
        ("a 2 GiB string", "a.jsonl.gz", gzipped(b'{"content": "', b"x"), LONG),
        ("a 2 GiB string in an array", "a.json.gz", gzipped(b'["', b"x"), LONG),
        ("a 2 GiB cell", "a.csv.gz", gzipped(b'content\n"', b"x"), LONG),
        ("a row of 2 GiB of commas", "b.csv.gz", gzipped(b"content\n", b","), LONG),
        ("2 GiB of Markdown", "a.md.gz", gzipped(b"# Notes\n", b"x" * 1023 + b"\n"), "256 MiB|268435456"),
        (
            "32 MiB of Markdown that is all markup",
            "c.md.gz",
            gzipped(b"", b"*a" * 511 + b"a\n", 32 * MIB),
            "limit",
        ),
        ("2 GiB of brackets", "b.json.gz", gzipped(deep, b"["), f"{LONG}|deep|recursion"),
        ("a record of 1 MiB and a byte", "b.jsonl", b'{"content": "x"'.ljust(MIB) + b"}\n", LONG),
        (
            "content of 256 KiB and a byte",
            "c.jsonl",
            json.dumps({"content": "x" * (256 * KIB + 1)}).encode(),
            "262144",
        ),
        (
            "JSON 400,000 levels deep",
            "d.jsonl",
            DEEP_ENTRY,
            "deeper",
        ),
        ("a heading of 1 MiB over 2,000 others", "b.md", b"# " + b"x" * MIB + b"\n## y\nz" * 2000, "limit"),
    ]:
        (folder / name).write_bytes(content)
        report.exited(f"importing {what}", golem.run("import", name), words)

    bottom = folder / "deep" / Path(*["d"] * 33)
    bottom.mkdir(parents=True)
    (bottom / "a.md").write_text("x")
    report.exited("importing a folder 33 levels deep", golem.run("import", "deep"), "32")
    kept = golem.run("export")
    report.note(
        "those imports kept nothing", "wanted no entry" if kept.text else None, f"{len(kept.text)} bytes"
    )

    with (folder / "sparse").open("wb") as file:
        file.truncate(256 * MIB + 1)
    outcome = golem.run("market", "sell", "sparse", "--title=x", "--price=1")
    report.exited("selling a file of 256 MiB and a byte", outcome, "268435456")


def sealed_files(world: World, report: Report) -> None:
    ada = world.ada
    for log, status, words in [(23, 0, ""), (24, 1, "decompress"), (31, 1, "decompress")]:
        entry = ada.store(zstd(b"x", window_log=log))
        outcome = ada.cli.run("vault", "download", entry, "-o", f"window-{log}")
        report.exited(f"opening a file with a window of {1 << log >> 20} MiB", outcome, words, status)
        ada.owner.call("DELETE", f"{API}/entries/{entry}").json()
    # `verify` writes nothing to the disk.
    ada.store(zstd(b"", count=16 * GIB + 1))
    report.exited("verifying a file that unpacks to 16 GiB and a byte", ada.cli.run("verify"), "16 GiB")


def record_bombs(author: Golem) -> list[tuple[str, bytes, str]]:
    ancestor = {
        "golem": author.key.address,
        "name": author.name,
        "generation": 0,
        "born_at": "2026-01-01T00:00:00Z",
    }
    manifest = (
        json.dumps({"type": "manifest", "format": 1, "records": 1, "lineage": [ancestor]}).encode() + b"\n"
    )
    entry = {
        "type": "entry",
        "id": str(uuid.uuid4()),
        "stamp": f"{1:016x}-{1:016x}-{1:012x}",
        "origin": {"golem": author.key.address, "source": "self"},
    }
    deep = json.dumps(entry).encode()[:-1] + b', "fields": ' + DEEP_ENTRY.strip() + b"}\n"
    return [
        ("a line of 15 GiB", zstd(manifest + b'{"type": "', b"x", 15 * GIB), "2097152|2 MiB"),
        ("15 GiB of line ends", zstd(manifest, b"\n", 15 * GIB), "line|record"),
        ("an entry 400,000 levels deep", zstd(manifest + deep), "deeper"),
        ("a window of 2 GiB", zstd(manifest, window_log=31), "decompress"),
    ]


def bundles(world: World, report: Report) -> None:
    bo = world.bo
    heir = Golem(world.server, "heir", bo.cli.owner)
    for what, compressed, words in record_bombs(bo.cli):
        outcome = heir.run("restore", "--golem", bo.cli.name, "--bundle", bo.store(compressed, BUNDLE))
        report.exited(f"restoring a bundle with {what}", outcome, words)


def clade_batches(world: World, report: Report) -> None:
    """A bad batch is named and passed over, or one golem could stop its siblings for good."""
    author = Party(world.server, "cy", Key.new())
    sibling = Golem(world.server, "sibling", author.cli.owner)
    sibling.do("sync")
    for what, compressed, words in record_bombs(author.cli):
        author.store(compressed, CLADE_BATCH, "clade/log")
        report.exited(f"passing over a clade batch with {what}", sibling.run("sync"), words, status=0)


def artifacts(world: World, report: Report) -> None:
    line = b'{"content": "x", "metadata": {"a": '
    for what, content, words in [
        ("2 GiB, gzipped", gzipped(b'{"content": "', b"x"), "line 1"),
        ("a line of 8 MiB", line + b'"' + b"x" * 8 * MIB + b'"}}\n', LONG),
        ("JSON 400,000 levels deep", DEEP_ENTRY, "deeper"),
        ("100,001 entries", b"".join(b'{"content": "n%d"}\n' % n for n in range(100_001)), "100,?000"),
    ]:
        listing = sell(world.bo.owner, content, kind="grimoire")
        report.exited(f"buying {what}", world.ada.cli.run("market", "buy", listing), words)
