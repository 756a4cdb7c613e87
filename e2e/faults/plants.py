"""Planted bugs: damage done behind the programs' backs, which a check must then name."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from .model import key_of
from .world import World


@dataclass(frozen=True)
class Plant:
    check: str
    # Does the damage, and gives the words that the finding must have.
    sow: Callable[[World], str]


def lose_file(world: World) -> str:
    id = world.model.files[0].id
    world.stack.sql(f"DELETE FROM vault_entries WHERE id = '{id}'")
    return f"the file {id} cannot be read"


def lose_deposit(world: World) -> str:
    amount = next(iter(world.model.top_ups))
    world.stack.lift_guards("ledger")
    world.stack.sql(f"DELETE FROM ledger WHERE kind = 'deposit' AND amount = {amount}")
    return f"amount={amount}) was settled, and is on no statement"


def change_sibling(world: World) -> str:
    key = key_of(world.model.notes[next(iter(world.model.publications))].text)
    with closing(sqlite3.connect(world.golems[1].grimoire)) as grimoire, grimoire:
        grimoire.execute("UPDATE entries SET record = replace(record, ?, ?)", (key, f"not {key}"))
    return f"not {key}"


def change_balance(world: World) -> str:
    owner = world.golems[-1].must("owner", "list").json["owner"]
    account = f"credit:{owner}"
    world.stack.sql(f"UPDATE balances SET amount = amount + 1 WHERE account = '{account}'")
    return account


PLANTS = {
    "lost-file": Plant("writes", lose_file),
    "lost-deposit": Plant("payments", lose_deposit),
    "changed-sibling": Plant("siblings", change_sibling),
    "changed-balance": Plant("audit", change_balance),
}
