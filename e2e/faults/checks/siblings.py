"""An owner's golems export the same entries."""

from ..golem import Entries, Golem
from ..model import differences
from ..world import World

# These say where an entry came from, as each golem sees it.
RELATIVE = ("provenance", "confidence")


def check(world: World) -> None:
    for steward in world.stewards:
        expected = _export(steward)
        for golem in world.golems:
            if golem.owner == steward.owner and golem is not steward:
                found = _export(golem)
                for id in differences(expected, found):
                    text = f"{id}: {steward.name} has {expected.get(id)}, and {golem.name} {found.get(id)}"
                    world.journal.find("siblings", text)


def _export(golem: Golem) -> Entries:
    return {
        id: {name: value for name, value in entry.items() if name not in RELATIVE}
        for id, entry in golem.must("export").entries.items()
    }
