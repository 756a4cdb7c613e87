"""Sealed objects and artifacts as docs/formats.md has them, around content that no golem would write."""

import hashlib
import os
import struct
import time
import uuid

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from .keys import Key

BUNDLE, FILE, CLADE_BATCH = 1, 6, 7
PIECE, BLOCK = 64 << 10, 128 << 10
KEY_MESSAGE = (
    "Unlock my Styx memory.\n\nWhoever has this signature can read and delete everything that my agents back "
    "up, and add agents to my account. Sign only in a Styx app that you trust. It sends no transaction.\n\n"
    "Version: 1\nRoot generation: 1"
)


def hkdf(salt: bytes, secret: bytes, info: bytes) -> bytes:
    return HKDF(SHA256(), 32, salt, info).derive(secret)


def zstd(start: bytes, fill: bytes = b" ", count: int = 0, window_log: int = 23) -> bytes:
    """A frame (RFC 8878) of `start`, and then the byte `fill` repeated: 4 bytes for each 128 KiB of that."""

    def block(kind: int, size: int, content: bytes, last: bool = False) -> bytes:
        return (size << 3 | kind << 1 | last).to_bytes(3, "little") + content

    pieces = [start[at : at + BLOCK] for at in range(0, len(start), BLOCK)]
    blocks = [block(0, len(piece), piece) for piece in pieces]
    blocks += [block(1, min(BLOCK, count - at), fill) for at in range(0, count, BLOCK)]
    return b"".join([b"\x28\xb5\x2f\xfd\x00", bytes([window_log - 10 << 3]), *blocks, block(0, 0, b"", True)])


def chunks(key: bytes, content: bytes) -> bytes:
    cipher, count = AESGCM(key), -(-len(content) // PIECE)
    return b"".join(
        cipher.encrypt(i.to_bytes(11) + bytes([i == count - 1]), content[i * PIECE : (i + 1) * PIECE], None)
        for i in range(count)
    )


def seal(owner: Key, author: Key, kind: int, compressed: bytes) -> bytes:
    """Under the first epoch's key. The time serves as its sequence number."""
    root = hkdf(b"styx/v1", owner.sign_text(KEY_MESSAGE)[:64], b"styx/v1/root")
    sek = hkdf(b"styx/v1", root, b"styx/v1/sek" + (1).to_bytes(4))
    fingerprint, salt = hkdf(b"styx/v1", sek, b"styx/v1/fingerprint"), os.urandom(32)
    parties, now = bytes.fromhex(owner.address[2:] + author.address[2:]), time.time_ns() // 1_000_000
    fields = (b"STYX", 1, kind, parties, 1, fingerprint, uuid.uuid4().bytes, now, b"", now, salt)
    header = struct.pack(">4sBB40sI32s16sQ16sq32s", *fields)
    sealed = header + chunks(hkdf(salt, sek, b"styx/v1/object" + header), compressed)
    return sealed + author.sign("SealedObject", sha256=("bytes32", hashlib.sha256(sealed).digest()))


def artifact(key: bytes, content: bytes) -> bytes:
    header = b"STYXART\x01"
    return header + chunks(hkdf(header, key, b"styx/v1/artifact"), content)
