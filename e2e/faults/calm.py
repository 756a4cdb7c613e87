"""Brings the world to rest after the faults, with nothing but the programs' own means and the clock."""

import time

from .golem import Golem
from .journal import Stuck, wait_until
from .strikes import SERVER_SKEW
from .world import World

# Rather than wait for a dead server's leases, and then for payments to expire, the clocks move on.
PAST_LEASES = SERVER_SKEW + 70
PAST_PAYMENTS = 780


def calm(world: World) -> None:
    stack = world.stack
    world.journal.step("the faults are over")
    stack.await_servers()
    _move_clocks(world, PAST_LEASES)
    _await_none(world, "withdrawals WHERE state NOT IN ('paid', 'cancelled')")
    _fund_checks(world)
    # Each sends what it has, and then reads what came after.
    for golem in world.golems * 2:
        _insist(golem, "sync")

    _move_clocks(world, PAST_PAYMENTS)
    if stack.chain:
        stack.chain.op("mine", seconds=PAST_PAYMENTS)
    _await_none(world, "payments WHERE pending IS NOT NULL OR standing = 'unconfirmed'")
    soon = int(time.time() + PAST_LEASES) * 1000
    _await_none(world, f"jobs WHERE given_up = 0 AND (attempts > 0 OR run_at < {soon})")
    world.journal.step("all is at rest")


def _fund_checks(world: World) -> None:
    """They pay from credit, since the chain will be ahead of the facilitator's clock."""
    if world.stack.chain:
        # This meets any fault that the facilitator still holds for a request that never came.
        _insist(world.golems[0], "credit", "add", "0.001")
    usdc = str(3 + len(world.model.listings) // 10)
    for steward in world.stewards:
        _insist(steward, "owner", "allowance", steward.name, "1000")
        _insist(steward, "credit", "add", usdc, "--max-spend", usdc)


def _move_clocks(world: World, seconds: int) -> None:
    world.journal.step(f"the servers' clocks are {seconds} s ahead")
    for server in world.stack.servers:
        earliest = time.time() + seconds - 1
        server.clock.set(seconds)
        if server.now() < earliest:
            raise Stuck(f"libfaketime has no hold on the clock of {server.name}")


def _insist(golem: Golem, *command: str) -> None:
    wait_until(f"{golem.name} gets through golem {' '.join(command)}", lambda: golem.run(*command).ok, 0.5)


def _await_none(world: World, rows: str) -> None:
    wait_until(f"there are no {rows}", lambda: not world.stack.sql(f"SELECT 1 FROM {rows}"))
