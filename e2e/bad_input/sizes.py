"""Input just past each of the server's limits on size, and where it is cheap, input at the limit."""

import base64
import json
import os
import time
from collections.abc import Callable
from urllib.parse import urlencode

from .client import API, BINARY, GIB, KIB, MIB, Client, Reply
from .keys import Key
from .report import Report
from .sealing import artifact
from .world import ARTIFACT_KEY, DEEP_ENTRY, MARKET, World, draft, new_account, sell

Refusal = tuple[int, str]
INVALID, TOO_LARGE = (400, "invalid_request"), (413, "too_large")


def run(world: World, report: Report) -> None:
    for trial in (json_bodies, uploads, entries, queries, payments, epochs, listings, purchases):
        report.attempt(trial.__name__, trial, world, report)


def edge(
    report: Report, what: str, most: int, ask: Callable[[int], Reply], refusal: Refusal, words: str = ""
) -> None:
    """The refusal must name the limit, or say `words`."""
    report.served(f"{what}, {most}", ask(most))
    report.refused(f"{what}, {most + 1}", ask(most + 1), *refusal, words or rf"\b{most}\b")


def json_bodies(world: World, report: Report) -> None:
    ada, entry = world.ada, {"content": "x"}

    def padded(client: Client, path: str, body: object) -> Callable[[int], Reply]:
        return lambda size: client.call("POST", path, json.dumps(body).encode().ljust(size))

    newcomer, opening = new_account(world, 1)
    for what, most, ask in [
        ("bytes of JSON", 64 * KIB, padded(ada.golem, "/internal/styx/augment", {"query": "x"})),
        ("bytes with an entry", 2 * MIB, padded(ada.golem, f"{API}/entries", entry)),
        ("bytes with a listing", 2 * MIB, padded(ada.owner, f"{MARKET}/listings", draft())),
        ("bytes with a batch", 8 * MIB, padded(ada.golem, f"{API}/entries/batch", {"entries": [entry]})),
        ("bytes with a roster", 16 * MIB, padded(newcomer, f"{API}/account", opening)),
    ]:
        edge(report, what, most, ask, TOO_LARGE)

    chunked = ada.owner.head("POST", f"{API}/credit", 0, {"Transfer-Encoding": "chunked"})
    reply = ada.owner.send(chunked + (b"400\r\n" + b" " * KIB + b"\r\n") * 65 + b"0\r\n\r\n")
    report.refused("65 KiB of JSON in chunks", reply, *TOO_LARGE, "65536")
    reply = ada.golem.call("POST", f"{API}/entries", DEEP_ENTRY)
    report.refused("JSON 400,000 levels deep", reply, *INVALID, "recursion|deep")


def uploads(world: World, report: Report) -> None:
    golem, path, most = world.ada.golem, f"{API}/entries?ttl=7d", GIB + MIB
    for what, headers in [("held back", {**BINARY, "Expect": "100-continue"}), ("not yet sent", BINARY)]:
        reply = golem.send(golem.head("POST", path, most + 1, headers))
        report.refused(f"a sealed object of {most + 1} bytes, {what}", reply, *TOO_LARGE, str(most))
    reply = golem.send(golem.head("POST", path, 0, {**BINARY, "Transfer-Encoding": "chunked"}) + b"0\r\n\r\n")
    report.refused("a sealed object of no stated length", reply, 411, "length_required", "Content-Length")
    reply = golem.call("POST", path, world.ada.seal()[:-1], BINARY)
    report.refused("a sealed object that lacks a byte", reply, 400, "invalid_object", "sign")


def entries(world: World, report: Report) -> None:
    golem = world.ada.golem

    def index(**fields: object) -> Reply:
        return golem.call("POST", f"{API}/entries", {"content": "x", **fields})

    def batch(count: int) -> Reply:
        return golem.call(
            "POST", f"{API}/entries/batch", {"entries": [{"content": f"n{n}"} for n in range(count)]}
        )

    def nested(depth: int) -> Reply:
        return index(metadata=json.loads('{"a":' * depth + "0" + "}" * depth))

    edge(report, "bytes of content", 256 * KIB, lambda n: index(content=("gas " * n)[: n - 1] + "x"), INVALID)
    edge(report, "bytes of an entry's domain", 256, lambda n: index(domain="x" * n), INVALID)
    edge(report, "tags of an entry", 1024, lambda n: index(tags=[f"t{i}" for i in range(n)]), INVALID)
    edge(report, "levels of metadata", 64, nested, INVALID)
    edge(report, "entries in a batch", 256, batch, INVALID)
    report.refused("an entry of over 1 MiB in all", index(metadata={"a": "x" * MIB}), *TOO_LARGE, "1048576")


def queries(world: World, report: Report) -> None:
    def get(path: str, headers: dict[str, str] | None = None, **fields: object) -> Reply:
        return world.ada.golem.call("GET", f"{API}/{path}?{urlencode(fields, doseq=True)}", b"", headers)

    edge(report, "bytes of a query", 4 * KIB, lambda n: get("query", q="x" * n), INVALID)
    edge(report, "namespaces", 64, lambda n: get("query", q="x", namespace=["golem:self"] * n), INVALID)
    edge(report, "items of a page", 200, lambda n: get("entries", limit=n), INVALID)
    edge(
        report,
        "bytes of a search for listings",
        KIB,
        lambda n: get("marketplace/listings", q="x" * n),
        INVALID,
    )
    edge(
        report,
        "bytes of an idempotency key",
        255,
        lambda n: get("query", {"Idempotency-Key": "k" * n}, q="x"),
        INVALID,
    )
    reply = get("info", {"X-Padding": "x" * MIB})
    report.note(
        "a head of 1 MiB", None if reply.status == 431 else "wanted 431", str(reply.status), reply.seconds
    )


def payments(world: World, report: Report) -> None:
    def pay(payment: str) -> Reply:
        return world.stranger.call("POST", f"{API}/credit", {"amount": "1000"}, {"X-PAYMENT": payment})

    offer = json.loads(world.stranger.call("POST", f"{API}/credit", {"amount": "1000"}).body)["accepts"][0]

    def lasting(seconds: int) -> Reply:
        """Its life is checked before its signature."""
        authorization = {
            "from": Key.new().address,
            "to": offer["payTo"],
            "value": "1000",
            "validAfter": "0",
            "validBefore": str(int(time.time()) + seconds),
            "nonce": f"0x{os.urandom(32).hex()}",
        }
        payload = {"signature": f"0x{'11' * 65}", "authorization": authorization}
        payment = {"x402Version": 1, "scheme": "exact", "network": offer["network"], "payload": payload}
        return pay(base64.b64encode(json.dumps(payment).encode()).decode())

    report.refused("a payment of 16385 bytes", pay("A" * (16 * KIB + 1)), 400, "invalid_payment", "16384")
    deep = base64.b64encode(b"[" * 12_000).decode()
    report.refused("a payment 12,000 levels deep", pay(deep), 400, "invalid_payment", "")
    report.refused("a payment with 9 s to live", lasting(9), 402, "payment_refused", "expired")
    reply = lasting(offer["maxTimeoutSeconds"] + 86_400 + 30)
    report.refused(
        "a payment that lives a day and 30 s past its offer", reply, 402, "payment_refused", "a day"
    )

    wallet = Key.new()
    body = {**wallet.sign_in_body(world.stranger, wallet.address), "signature": f"0x{'11' * (8 * KIB + 1)}"}
    reply = world.stranger.call("POST", f"{API}/sessions", body)
    report.refused("a signature of 8193 bytes", reply, 401, "unauthenticated", "sign")


def epochs(world: World, report: Report) -> None:
    def open_account(count: int) -> Reply:
        newcomer, opening = new_account(world, count)
        return newcomer.call("POST", f"{API}/account", opening)

    edge(report, "epochs", 2048, open_account, INVALID)


def listings(world: World, report: Report) -> None:
    seller = world.ada.owner

    def offer(**terms: object) -> Reply:
        return seller.call("POST", f"{MARKET}/listings", {**draft(), **terms})

    edge(report, "bytes of an artifact", 256 * MIB, lambda n: offer(size=n), INVALID)
    edge(report, "a base price", 10**10, lambda n: offer(base_price=str(n)), INVALID, "10000")
    report.refused("a base price, 999", offer(base_price="999"), *INVALID, r"0\.001")
    edge(report, "bytes of a title", 200, lambda n: offer(title="x" * n), INVALID)
    edge(report, "bytes of a file's name", 200, lambda n: offer(file_name="x" * n), INVALID)
    edge(report, "bytes of a listing's domain", 64, lambda n: offer(domain="x" * n), INVALID)
    edge(report, "bytes of a preview", 4 * KIB, lambda n: offer(preview="x" * n), INVALID)
    edge(report, "tags of a listing", 16, lambda n: offer(tags=[f"t{i}" for i in range(n)]), INVALID)
    main = sell(seller)
    for tier in range(4):
        sell(seller, tier_of=main, tier_name=f"tier {tier}")
    report.refused("a fifth tier", offer(tier_of=main, tier_name="fifth"), *INVALID, r"\b4\b")
    for amount in ("99999", "10000000001"):
        reply = seller.call("POST", f"{MARKET}/bond", {"amount": amount})
        report.refused(f"an addition to a bond, {amount}", reply, *INVALID, "10000")

    request = draft()
    seller.call("POST", f"{MARKET}/listings", request).json()
    path = f"{MARKET}/listings/{request['id']}/content"
    reply = seller.call("PUT", path, artifact(ARTIFACT_KEY, b"xx"), BINARY)
    report.refused("an artifact a byte longer than its draft says", reply, 400, "invalid_object", "bytes")


def purchases(world: World, report: Report) -> None:
    purchase, bearer = world.bo.buy(sell(world.ada.owner))
    path, text = f"{MARKET}/purchases/{purchase}", "x" * (4 * KIB + 1)
    reply = world.bo.owner.call(
        "PUT", f"{path}/review", {"accuracy": 1, "actionability": 1, "novelty": 1, "text": text}
    )
    report.refused("a review of 4097 bytes", reply, *INVALID, "4096")
    report.refused(
        "a claim of 4097 bytes",
        world.bo.owner.call("POST", f"{path}/dispute", {"text": text}),
        *INVALID,
        "4096",
    )
    downloads = [bearer.call("GET", f"{path}/content") for _ in range(51)]
    report.served("downloads of a purchase, 50", downloads[49])
    report.refused("downloads of a purchase, 51", downloads[50], 429, "download_quota", "50")
