"""Two owners and their golems, on a stack."""

import itertools
from pathlib import Path

from .golem import Golem
from .journal import Stuck
from .model import Model
from .place import Place
from .stack import Stack

# Golem, owner, and whether it may use credit. One that may not pays for every request by x402.
CAST = (("ada", "alice", True), ("bo", "alice", False), ("cy", "alice", True), ("dee", "dora", False))


class World:
    def __init__(self, place: Place, stack: Stack) -> None:
        self.stack = stack
        self.journal = place.journal
        self.model = Model()
        self.golems = [
            Golem(place, stack.front.url, name, owner, place.disk(name)) for name, owner, _ in CAST
        ]
        # One golem of each owner, through whose home that owner acts. It alone is searchable.
        self.stewards = list({golem.owner: golem for golem in reversed(self.golems)}.values())
        self._files = place.folder / "files"
        self._files.mkdir()
        self._numbers = itertools.count(1)
        for golem, (_, _, uses_credit) in zip(self.golems, CAST, strict=True):
            self._enrol(golem, uses_credit)

    def number(self) -> int:
        return next(self._numbers)

    def new_path(self, suffix: str = "") -> Path:
        return self._files / f"{self.number()}{suffix}"

    def _enrol(self, golem: Golem, uses_credit: bool) -> None:
        made = golem.init(*(["--searchable"] if golem in self.stewards else []))
        if not made.ok:
            raise Stuck(f"{golem.name} could not be made: {made.error}")
        golem.lift_budgets()
        golem.must("lethe", "on")
        if not uses_credit:
            golem.must("owner", "allowance", golem.name, "0")
        if chain := self.stack.chain:
            chain.op("fund", address=made.json["id"], usdc="1000000000")
            if golem in self.stewards:
                chain.op("fund", address=made.json["owner"], usdc="1000000000")
                self.stack.servers[0].command("admin", "score", made.json["owner"], "50").check_returncode()
