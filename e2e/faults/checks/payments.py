"""Every transfer is on a statement or is a withdrawal, and every charge bought something."""

from collections import Counter
from datetime import datetime, timedelta

from ..golem import Golem, Json
from ..stack import TREASURY, Transfer
from ..world import World


def check(world: World) -> None:
    booked: list[Transfer] = []
    deposits: Counter[int] = Counter()
    for steward in world.stewards:
        statement = steward.must("owner", "statement").json["items"]
        _check_balance(world, steward, statement)
        _check_vault(world, steward, statement)
        _check_purchases(world, steward, statement)
        booked += _payouts(world, steward, statement)
        for row in _rows(statement, "deposit"):
            deposits[int(row["amount"])] += 1
            # One that the facilitator lied about has lost its transaction.
            if row["transaction"]:
                payer = row["reference"].split(":")[2]
                booked.append(Transfer(row["transaction"], payer, TREASURY, int(row["amount"])))

    moved = Counter(world.stack.transfers())
    for transfer in moved - Counter(booked):
        world.journal.find("payments", f"{transfer} was settled, and is on no statement")
    for transfer in Counter(booked) - moved:
        world.journal.find("payments", f"{transfer} is on a statement, and was not settled")
    for amount, step in world.model.top_ups.items():
        if deposits[amount] > 1 or (step and not deposits[amount]):
            world.journal.find("payments", f"the top-up of {amount} has {deposits[amount]} deposits", step)


def _rows(statement: list[Json], kind: str) -> list[Json]:
    return [row for row in statement if row["kind"] == kind]


def _charges(statement: list[Json], kind: str) -> Counter[str]:
    return Counter(row["reference"] for row in _rows(statement, kind))


def _check_balance(world: World, steward: Golem, statement: list[Json]) -> None:
    total = sum(int(row["amount"]) * (1 if row["direction"] == "in" else -1) for row in statement)
    credit = int(steward.must("wallet").json["credit"])
    if total != credit:
        world.journal.find("payments", f"{steward.owner} has {credit}, and a statement that comes to {total}")


def _check_vault(world: World, steward: Golem, statement: list[Json]) -> None:
    stored = {id for (id,) in world.stack.sql("SELECT id FROM vault_entries")}
    for id, times in _charges(statement, "vault_write").items():
        if times > 1 or id not in stored:
            state = "there" if id in stored else "missing"
            world.journal.find("payments", f"the upload {id} has {times} charges, and is {state}")

    charged = _charges(statement, "vault_extension")
    acknowledged = Counter(deed.id for deed in world.model.extensions)
    for file in steward.must("vault", "list", "--type", "file").json["items"]:
        life = datetime.fromisoformat(file["expires_at"]) - datetime.fromisoformat(file["created_at"])
        weeks, id = round((life - timedelta(days=90)) / timedelta(weeks=1)), file["id"]
        if not acknowledged[id] <= charged[id] == weeks:
            text = f"{acknowledged[id]} acknowledged, {charged[id]} charged and {weeks} given"
            world.journal.find("payments", f"of the extensions of {id}, there were {text}")


def _check_purchases(world: World, steward: Golem, statement: list[Json]) -> None:
    purchases = steward.must("market", "purchases").json["items"]
    made, charged = Counter(purchase["id"] for purchase in purchases), _charges(statement, "purchase")
    for id in (made - charged) + (charged - made):
        world.journal.find(
            "payments", f"the purchase {id} was made {made[id]} and charged {charged[id]} times"
        )
    kept = Counter(purchase["listing"] for purchase in purchases if purchase["state"] != "refunded")
    for listing in kept - Counter(set(kept)):
        world.journal.find("payments", f"{steward.owner} bought {listing} more than once")
    for deed in world.model.purchases:
        if deed.golem.owner == steward.owner and deed.id not in made:
            world.journal.find("payments", f"the purchase {deed.id} is lost", deed.step)


def _payouts(world: World, steward: Golem, statement: list[Json]) -> list[Transfer]:
    paid = [item for item in steward.must("owner", "withdrawals").json["items"] if item["state"] == "paid"]
    for deed in world.model.withdrawals:
        if deed.golem.owner == steward.owner and deed.id not in (item["id"] for item in paid):
            world.journal.find("payments", f"the withdrawal {deed.id} was not paid", deed.step)
    sent = Counter(item["amount"] for item in paid)
    taken = Counter(row["amount"] for row in _rows(statement, "withdrawal"))
    for amount in (sent - taken) + (taken - sent):
        world.journal.find(
            "payments", f"{amount} was withdrawn {taken[amount]} and paid {sent[amount]} times"
        )
    return [Transfer(item["transaction"], TREASURY, item["to"], int(item["amount"])) for item in paid]
