"""Who is on a server: its operator with a golem, and another owner with a golem. Both have credit."""

import hashlib
import uuid

from .client import API, BINARY, Client
from .keys import Key
from .programs import Golem, Server
from .sealing import FILE, artifact, seal, zstd

MARKET = f"{API}/marketplace"
ARTIFACT_KEY = bytes(range(32))
DEEP_ENTRY = b'{"content": "x", "metadata": {"a": ' + b"[" * 400_000 + b"]" * 400_000 + b"}}\n"


def draft(content: bytes = b"x", **terms: object) -> dict[str, object]:
    """A sound request for a listing, but for `terms`."""
    return {
        "id": str(uuid.uuid4()),
        "title": "Gas prices",
        "size": len(content),
        "content_sha256": f"0x{hashlib.sha256(content).hexdigest()}",
        "base_price": "200000",
        "key": f"0x{ARTIFACT_KEY.hex()}",
        **terms,
    }


def sell(seller: Client, content: bytes = b"x", **terms: object) -> str:
    request = draft(content, **terms)
    seller.call("POST", f"{MARKET}/listings", request).json()
    path = f"{MARKET}/listings/{request['id']}/content"
    seller.call("PUT", path, artifact(ARTIFACT_KEY, content), BINARY).json()
    return str(request["id"])


class Party:
    """An owner and one of its golems, each signed in."""

    def __init__(self, server: Server, name: str, wallet: Key) -> None:
        self.cli = Golem(server, name, wallet, "--searchable")
        self.cli.do("owner", "credit", "add", "50")
        self.owner = wallet.sign_in(server.client, wallet.address)
        self.golem = self.cli.key.sign_in(server.client, wallet.address)
        allowance = f"{API}/golems/{self.cli.key.address}/allowance"
        self.owner.call("PUT", allowance, {"allowance": "50000000"}).json()

    def seal(self, compressed: bytes = zstd(b"x"), kind: int = FILE) -> bytes:
        return seal(self.cli.owner, self.cli.key, kind, compressed)

    def store(self, compressed: bytes = zstd(b"x"), kind: int = FILE, route: str = "entries") -> str:
        reply = self.golem.call("POST", f"{API}/{route}?ttl=7d", self.seal(compressed, kind), BINARY)
        return str(reply.json()["id"])

    def buy(self, listing: str) -> tuple[str, Client]:
        """The purchase, and the bearer of its token."""
        access = self.owner.call("POST", f"{MARKET}/listings/{listing}/purchase", {}).json()
        return access["purchase"]["id"], self.owner.bearing(access["access_token"])


class World:
    def __init__(self, server: Server) -> None:
        self.server, self.stranger = server, server.client
        self.ada = Party(server, "ada", server.operator)
        self.bo = Party(server, "bo", Key.new())


def new_account(world: World, epochs: int) -> tuple[Client, object]:
    """A new wallet's session, and the request that opens its account in that epoch."""
    wallet, root = Key.new(), Key.new()
    owner, prints = wallet.address, [f"0x{n:064x}" for n in range(epochs)]
    charter = wallet.sign(
        "Charter",
        owner=("address", owner),
        rootSigner=("address", root.address),
        rootGeneration=("uint32", 1),
    )
    roster = root.sign(
        "Roster",
        {"Member": {"golem": "address", "name": "string", "publicKey": "bytes", "revokedIn": "uint32"}},
        owner=("address", owner),
        version=("uint64", epochs),
        fingerprints=("bytes32[]", prints),
        members=("Member[]", []),
    )
    body = {
        "charter": {
            "message": {"owner": owner, "root_signer": root.address, "root_generation": 1},
            "signature": f"0x{charter.hex()}",
        },
        "roster": {
            "message": {"owner": owner, "version": epochs, "fingerprints": prints, "members": []},
            "signature": f"0x{roster.hex()}",
        },
    }
    return wallet.sign_in(world.stranger, owner), body
