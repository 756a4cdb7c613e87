"""Keys, and the signed messages of docs/formats.md."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from time import time

from eth_account import Account
from eth_account.messages import encode_defunct

from .client import API, Client


@dataclass(frozen=True)
class Key:
    secret: str

    @staticmethod
    def new() -> "Key":
        return Key(f"0x{os.urandom(32).hex()}")

    @staticmethod
    def load(path: Path) -> "Key":
        return Key(path.read_text().strip())

    def save(self, path: Path) -> None:
        path.touch(0o600)
        path.write_text(self.secret)

    @property
    def address(self) -> str:
        return str(Account.from_key(self.secret).address).lower()

    def sign_text(self, text: str) -> bytes:
        return bytes(Account.sign_message(encode_defunct(text=text), self.secret).signature)

    def sign(
        self, name: str, inner: dict[str, dict[str, str]] | None = None, /, **fields: tuple[str, object]
    ) -> bytes:
        """Each field is its type and its value. `inner` has the fields of the structs among those types."""
        structs = {name: {field: kind for field, (kind, _) in fields.items()}, **(inner or {})}
        types = {
            struct: [{"name": field, "type": kind} for field, kind in kinds.items()]
            for struct, kinds in structs.items()
        }
        message = {field: value for field, (_, value) in fields.items()}
        signed = Account.sign_typed_data(self.secret, {"name": "Styx", "version": "1"}, types, message)
        return bytes(signed.signature)

    def sign_in_body(self, server: Client, owner: str, life: int = 300) -> dict[str, object]:
        nonce, expiry = os.urandom(32), int(time()) + life
        signature = self.sign(
            "SignIn",
            owner=("address", owner),
            audience=("string", server.url),
            nonce=("bytes32", nonce),
            expiry=("uint64", expiry),
        )
        message = {
            "owner": owner,
            "audience": server.url,
            "nonce": f"0x{nonce.hex()}",
            "expiry": datetime.fromtimestamp(expiry, UTC).isoformat(),
        }
        return {"message": message, "signature": f"0x{signature.hex()}"}

    def sign_in(self, server: Client, owner: str) -> Client:
        session = server.call("POST", f"{API}/sessions", self.sign_in_body(server, owner)).json()
        return server.bearing(session["token"])
