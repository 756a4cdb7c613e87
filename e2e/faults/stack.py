"""The servers and what stands behind them, in both forms."""

import hashlib
import os
import sqlite3
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from .chain import Chain, port_of
from .journal import PATIENCE, wait_until
from .link import LOOPBACK, Link
from .place import Place
from .server import Server

TREASURY_KEY = "0x" + "11" * 32
TREASURY = "0x19e7e376e7c213b7e7e7e46cc70a5dd086daff2a"
FACILITATOR_TIMEOUT = 3


@dataclass(frozen=True)
class Transfer:
    transaction: str
    payer: str
    payee: str
    amount: int


class Stack(ABC):
    def __init__(self, place: Place) -> None:
        self._place = place
        self.servers: list[Server] = []
        self.chain: Chain | None = None
        self.disk = place.disk("server-data")
        self.links: dict[str, Link] = {}
        # The golems' way in, which also spreads their connections over the servers that are up.
        self.front = self._link("styx", lambda: [port for server in self.servers if (port := server.port)])

    @abstractmethod
    def sql(self, statement: str) -> list[list[str]]:
        """Goes to the database directly."""

    @abstractmethod
    def lift_guards(self, table: str) -> None:
        """Lets rows of an append-only table be deleted."""

    @abstractmethod
    def transfers(self) -> list[Transfer]:
        """All money that has moved, by the word of whoever moved it."""

    def await_servers(self) -> None:
        wait_until("every server listens", lambda: all(server.port for server in self.servers), 0.02)

    def _link(self, name: str, ports: Callable[[], list[int]]) -> Link:
        link = self.links[name] = Link(ports)
        self._place.cleanup.callback(link.close)
        return link

    def _serve(self, count: int, settings: dict[str, str]) -> None:
        settings = {
            "STYX_DATA_DIR": str(self.disk.path),
            "STYX_PUBLIC_URL": self.front.url,
            "STYX_MASTER_KEY": "22" * 32,
            "STYX_MODEL": "none",
            "STYX_LETHE_DELAY": "0s",
            "STYX_LETHE_QUOTA": "10000",
            "STYX_ANONYMOUS_RATE_LIMIT": "1000000",
            "STYX_CHAIN_RATE_LIMIT": "1000000",
            "BARDO_OWNER_ADDRESS": TREASURY,
            "STYX_TREASURY_KEY": TREASURY_KEY,
            **settings,
        }
        for number in range(1, count + 1):
            self.servers.append(Server(self._place, f"server-{number}", settings, self.disk))
            self.servers[-1].start()
            self.await_servers()


class Embedded(Stack):
    def __init__(self, place: Place) -> None:
        super().__init__(place)
        self._serve(1, {"STYX_PAYMENTS": "sandbox"})

    def sql(self, statement: str) -> list[list[str]]:
        with closing(sqlite3.connect(self.disk.path / "styx.db", timeout=PATIENCE)) as database, database:
            return [[str(value) for value in row] for row in database.execute(statement)]

    def lift_guards(self, table: str) -> None:
        self.sql(f"DROP TRIGGER {table}_no_delete")

    def transfers(self) -> list[Transfer]:
        # An id is `eip155:CHAIN:PAYER:NONCE`, and its hash stands for a transaction's.
        return [
            Transfer("0x" + hashlib.sha256(key.encode()).hexdigest(), key.split(":")[2], payee, int(amount))
            for key, payee, amount in self.sql("SELECT id, payee, amount FROM sandbox_transfers")
        ]


class Production(Stack):
    chain: Chain

    def __init__(self, place: Place) -> None:
        super().__init__(place)
        self.chain = Chain(place)
        self._database = os.environ["STYX_TEST_POSTGRES_URL"]
        postgres = self._backend("postgres", port_of(self._database))
        s3, valkey, qdrant = (
            self._backend(name, port_of(os.environ[f"STYX_TEST_{name.upper()}_URL"]))
            for name in ("s3", "valkey", "qdrant")
        )
        settings = {
            "DATABASE_URL": f"postgres://styx@{postgres}/postgres",
            "STORAGE_BUCKET": "faults",
            "AWS_ENDPOINT_URL_S3": f"http://{s3}",
            "AWS_ACCESS_KEY_ID": "styx-test",
            "AWS_SECRET_ACCESS_KEY": "styx-test",
            "REDIS_URL": f"redis://{valkey}",
            "QDRANT_URL": f"http://{qdrant}",
            "STYX_PAYMENTS": "x402",
            "FACILITATOR_URL": f"http://{self._backend('facilitator', self.chain.facilitator)}",
            "FACILITATOR_TIMEOUT": str(FACILITATOR_TIMEOUT),
            "STYX_RPC_URL": f"http://{self._backend('rpc', self.chain.rpc)}",
        }
        self._serve(2, settings)

    def sql(self, statement: str) -> list[list[str]]:
        output = subprocess.check_output(["psql", "-XqAt", "-c", statement, self._database], text=True)
        return [line.split("|") for line in output.splitlines()]

    def lift_guards(self, table: str) -> None:
        self.sql(f"ALTER TABLE {table} DISABLE TRIGGER USER")

    def transfers(self) -> list[Transfer]:
        return [
            Transfer(item["transaction"], item["from"], item["to"], int(item["usdc"]))
            for item in self.chain.op("transfers")["items"]
        ]

    def _backend(self, name: str, port: int) -> str:
        return f"{LOOPBACK}:{self._link(name, lambda: [port]).port}"


STACKS: dict[str, Callable[[Place], Stack]] = {"embedded": Embedded, "production": Production}
