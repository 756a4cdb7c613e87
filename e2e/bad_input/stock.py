"""Real ids and sound requests, for the hooks to mix into what Schemathesis makes up."""

import uuid

from .client import API, Client
from .programs import wait_for
from .world import MARKET, World, draft, sell

LETHE = f"{API}/lethe"
NOTE = {"domain": "yield", "confidence": 0.7, "content": "A vault's withdrawal queue can take days to clear"}
ENTRY = {"content": "Gas is cheapest at dawn"}
PROPOSAL = {"domain": "yield", "quota": 20, "reason": "There is too much"}
PLEA, GROUNDS = {"text": "It is not as described"}, {"reason": "It misleads"}
# By the end of a route's path.
BODIES: dict[str, object] = {
    "/augment": {"query": "Why is gas cheap at dawn?"},
    "/styx/entries": ENTRY,
    "/entries/batch": {"entries": [ENTRY]},
    "/styx/credit": {"amount": "10000"},
    "/allowance": {"allowance": "50000000"},
    "/lethe/entries": NOTE,
    "/lethe/proposals": PROPOSAL,
    "/lethe/domains": {"name": "bridges", "description": "Moving between chains"},
    "/marketplace/listings": draft(),
    "/bond": {"amount": "100000"},
    "/review": {"accuracy": 5, "actionability": 4, "novelty": 3},
    "/dispute": PLEA,
    "/answer": PLEA,
    "/takedown": GROUNDS,
    "/removal": GROUNDS,
    "/suspension": GROUNDS,
    "/ruling": {**GROUNDS, "upheld": True},
}


def publish(golem: Client, content: str) -> str:
    golem.call("POST", f"{LETHE}/entries", {**NOTE, "content": content}).json()

    def published() -> str | None:
        entries = golem.call("GET", f"{LETHE}/entries").json()["items"]
        return next((entry["id"] for entry in entries if entry["state"] == "published"), None)

    return wait_for("Lethe to publish", published)


def stock(world: World) -> dict[str, object]:
    ada, bo = world.ada, world.bo
    owner = ada.cli.owner.address
    world.server.command("admin", "score", owner, "500")
    ada.cli.do("remember", ENTRY["content"])
    ada.cli.do("sync")
    ada.cli.do("owner", "withdraw", "1")
    mine, theirs = [sell(ada.owner) for _ in range(2)], [sell(bo.owner) for _ in range(3)]
    unsent = draft()
    ada.owner.call("POST", f"{MARKET}/listings", unsent).json()
    purchases = [bo.buy(mine[0])[0], ada.buy(theirs[0])[0], ada.buy(theirs[1])[0]]
    bo.owner.call("POST", f"{MARKET}/purchases/{purchases[0]}/dispute", PLEA).json()
    notes = [
        publish(ada.golem, "Rewards that are paid in a farm's own token fall as farmers sell them"),
        publish(bo.golem, "A lending pool that is nearly all borrowed may not let a depositor out"),
    ]
    withdrawals = ada.owner.call("GET", f"{API}/withdrawals").json()["items"]
    values = {
        "id": [ada.store(), ada.store(), bo.store()],
        "golem": [ada.cli.key.address],
        "owner": [owner, bo.cli.owner.address],
        "address": [owner],
        "confirm": [owner],
        "listing": [*mine, *theirs, unsent["id"]],
        "purchase": purchases,
        "withdrawal": [withdrawal["id"] for withdrawal in withdrawals],
        "entry": notes,
        "lineage": [bo.owner.call("GET", f"{LETHE}/standing").json()["public"]["lineage"]],
        "proposal": [bo.owner.call("POST", f"{LETHE}/proposals", PROPOSAL).json()["id"]],
        "appeal": [str(uuid.uuid4())],
    }
    return {"values": values, "bodies": BODIES}
