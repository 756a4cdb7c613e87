"""The faults. Each waits for work to land on, strikes, mends what it broke, and says whether it struck."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from random import Random

from .chain import Chain, Refused
from .golem import Golem
from .journal import within
from .link import Connection, Link, Trap
from .stack import FACILITATOR_TIMEOUT
from .world import World

# Seconds that a fault waits for work to land on, before it goes back in the deck.
AMBUSH = 1.5
# The most that a server's clock is wrong by, in seconds. S3 refuses a quarter of an hour.
SERVER_SKEW = 180
GOLEM_SKEWS = (90, 1_200, 90_000, 40 * 86_400)
# What marks the requests that matter most on each link. The empty mark is in every request.
MARKS = {
    "styx": (b"POST /v1/styx/", b"POST /v1/styx/entries", b"payment-signature", b""),
    "postgres": (b"COMMIT", b"COMMIT", b""),
    "s3": (b"PUT /", b""),
    "facilitator": (b"POST /settle", b"POST /settle", b""),
}
SETTLEMENT_FAULTS = ("lose_reply", "lose_request", "hang", "pending", "lie", "front_run", "withhold")


@dataclass(frozen=True)
class Fault:
    name: str
    # Two faults on the same target take turns.
    target: str
    strike: Callable[[Random], bool]


def faults_of(world: World) -> list[Fault]:
    stack = world.stack
    faults = [
        Fault("kill a golem", "golem's life", partial(kill_golem, world)),
        Fault("fill a golem's disk", "golem's disk", partial(fill_golem_disk, world)),
        Fault("skew a golem's clock", "golem's clock", partial(skew_golem, world)),
        Fault("skew a server's clock", "server's clock", partial(skew_server, world)),
        Fault("kill a server in a request", "server's life", partial(kill_server, world, "styx")),
        Fault("lose a reply of styx", "styx", partial(lose_reply, world, "styx")),
    ]
    for name in stack.links:
        faults.append(Fault(f"cut {name}", name, partial(cut, world, name)))
        faults.append(Fault(f"stall {name}", name, partial(stall, world, name)))
    if not stack.chain:
        return [*faults, Fault("fill the server's disk", "server's disk", partial(fill_server_disk, world))]
    for name in ("postgres", "s3", "facilitator"):
        faults.append(Fault(f"kill a server at {name}", "server's life", partial(kill_server, world, name)))
    for name in ("postgres", "s3"):
        faults.append(Fault(f"lose a reply of {name}", name, partial(lose_reply, world, name)))
    for kind in SETTLEMENT_FAULTS:
        strike = partial(spoil_settlement, stack.chain, stack.links["facilitator"], kind)
        faults.append(Fault(f"settlement: {kind}", "facilitator", strike))
    return faults


def cut(world: World, name: str, random: Random) -> bool:
    link = world.stack.links[name]
    return _interrupt(world, name, random, link.cut, _a_while(random))


def stall(world: World, name: str, random: Random) -> bool:
    seconds = FACILITATOR_TIMEOUT + 0.5 if random.random() < 0.05 else _a_while(random) * 1.5
    return _interrupt(world, name, random, world.stack.links[name].stall, seconds)


def lose_reply(world: World, name: str, random: Random) -> bool:
    return world.stack.links[name].spring(Trap(random.choice(MARKS[name]), True, Connection.drop), AMBUSH)


def spoil_settlement(chain: Chain, link: Link, kind: str, random: Random) -> bool:
    struck = link.spring(Trap(b"POST /settle", False, lambda _: chain.op("fault", kind=kind)), AMBUSH)
    if struck and kind == "withhold":
        time.sleep(_a_while(random))
        # The chain refuses it if the server has sent it again meanwhile.
        with suppress(Refused):
            chain.op("release")
    return struck


def kill_server(world: World, name: str, random: Random) -> bool:
    stack = world.stack
    # Behind the servers, nothing tells whose connection it is. Killing them all is sure to hit it.
    victims = stack.servers[:] if random.random() < 0.3 else [random.choice(stack.servers)]
    delay = random.uniform(0, 0.01)

    def aim(connection: Connection) -> None:
        if name == "styx":
            victims[:] = [server for server in stack.servers if server.port == connection.port]
        if trap.on_reply:
            kill()

    def kill() -> None:
        for server in victims:
            server.kill()

    trap = _trap(name, random, aim)
    if not stack.links[name].spring(trap, AMBUSH):
        return False
    if not trap.on_reply:
        time.sleep(delay)
        kill()
    stack.await_servers()
    return True


def skew_server(world: World, random: Random) -> bool:
    clock = random.choice(world.stack.servers).clock
    seconds = random.choice((-1, 1)) * random.randint(20, SERVER_SKEW)
    struck = world.stack.front.spring(_trap("styx", random, lambda _: clock.set(seconds)), AMBUSH)
    if struck:
        time.sleep(_a_while(random) * 3)
        clock.set(0)
    return struck


def fill_server_disk(world: World, random: Random) -> bool:
    disk, room = world.stack.disk, _room(random)
    struck = world.stack.front.spring(Trap(b"POST /v1/styx/", False, lambda _: disk.fill(room)), AMBUSH)
    if struck:
        time.sleep(_a_while(random) * 2)
        disk.clear()
    return struck


def kill_golem(world: World, random: Random) -> bool:
    golem = random.choice(world.golems)
    kills = golem.kills

    def doom() -> bool:
        if golem.kills == kills and golem.doom is None:
            golem.doom = random.uniform(0.2, 1)
        return golem.kills > kills

    struck = within(AMBUSH, doom, 0.005)
    golem.doom = None
    return struck


def fill_golem_disk(world: World, random: Random) -> bool:
    golem = random.choice(world.golems)
    golem.disk.fill(_room(random))
    struck = _has_worked(golem)
    golem.disk.clear()
    return struck


def skew_golem(world: World, random: Random) -> bool:
    golem = random.choice(world.golems)
    golem.skew = random.choice((-1, 1)) * random.choice(GOLEM_SKEWS)
    struck = _has_worked(golem)
    golem.skew = 0
    return struck


def _has_worked(golem: Golem) -> bool:
    """Waits for the command under way, and for a whole one. Other faults may hold those up."""
    before = golem.commands
    return within(AMBUSH * 10, lambda: golem.commands >= before + 2, 0.005)


def _interrupt(world: World, name: str, random: Random, how: Callable[[], None], seconds: float) -> bool:
    link = world.stack.links[name]
    struck = link.spring(_trap(name, random, lambda _: how()), AMBUSH)
    if struck:
        time.sleep(seconds)
        link.mend()
    return struck


def _trap(name: str, random: Random, action: Callable[[Connection], None]) -> Trap:
    return Trap(random.choice(MARKS.get(name, (b"",))), random.random() < 0.5, action)


def _a_while(random: Random) -> float:
    return random.uniform(0.02, 0.5)


def _room(random: Random) -> int:
    return random.choice((0, 0, 4_096, 40_000, 100_000))
