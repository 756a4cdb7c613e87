"""One run on one stack. It exits with 1 if anything is found."""

import argparse
import shutil
import signal
import sys
import tempfile
import traceback
from contextlib import ExitStack
from pathlib import Path

from .calm import calm
from .checks import CHECKS
from .journal import Journal, Stuck
from .place import Place
from .plants import PLANTS
from .stack import STACKS
from .storm import Storm
from .world import World

SHOWN = 20


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="faults", description=__doc__)
    parser.add_argument("--programs", type=Path, required=True)
    parser.add_argument("--stack", choices=STACKS, required=True)
    parser.add_argument("--faults", type=int, required=True)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--plant", choices=PLANTS, action="append", default=[])
    parser.add_argument("--prove", action="store_true", help="plant every bug, and succeed if each is found")
    parser.add_argument("--mount", action="store_true", help="give each disk a tmpfs")
    return parser.parse_args()


def run(place: Place, options: argparse.Namespace) -> dict[str, str]:
    """Gives, for each bug that it planted, the words that must be found."""
    world = World(place, STACKS[options.stack](place))
    storm = Storm(world, options.seed, options.faults)
    storm.rehearse()
    storm.rage()
    if place.journal.findings:
        return {}
    calm(world)
    planted = {name: PLANTS[name].sow(world) for name in (PLANTS if options.prove else options.plant)}
    for check in CHECKS:
        check(world)
    return planted


def judge_plants(journal: Journal, planted: dict[str, str]) -> bool:
    found = 0
    for name, words in planted.items():
        check = PLANTS[name].check
        is_found = any(finding.check == check and words in finding.text for finding in journal.findings)
        print(f"  the planted bug {name} was {'found' if is_found else 'MISSED'} by the check of {check}")
        found += is_found
    return found == len(PLANTS)


def summarise(journal: Journal, options: argparse.Namespace) -> None:
    print(
        f"{options.stack}, seed {options.seed}: {journal.struck.total()} faults, and "
        f"{journal.acknowledged.total()} of {journal.tried.total()} operations acknowledged"
    )
    if journal.struck:
        print(f"  a full disk was {'a tmpfs' if options.mount else 'a limit on the size of files'}")
        print("  " + ", ".join(f"{name} {count}" for name, count in sorted(journal.struck.items())))
        print(
            "  " + ", ".join(f"{name} {journal.acknowledged[name]}/{n}" for name, n in journal.tried.items())
        )


def main() -> int:
    options = parse()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="styx-faults."))
    journal = Journal(folder / "steps.log")
    planted = {}
    with ExitStack() as cleanup:
        try:
            planted = run(Place(options.programs.resolve(), folder, options.mount, journal, cleanup), options)
        except Stuck as stuck:
            journal.find("progress", str(stuck))
        except KeyboardInterrupt:
            journal.find("progress", "it was interrupted")
        except Exception:  # noqa: BLE001 - the seed and the log matter just as much then
            journal.find("harness", traceback.format_exc())

    summarise(journal, options)
    proven = judge_plants(journal, planted)
    if proven if options.prove else not journal.findings:
        shutil.rmtree(folder)
        return 0
    for finding in journal.findings[:SHOWN]:
        print(f"FAILED {finding.check}, step {finding.step}: {finding.text}")
    print(
        f"{len(journal.findings)} findings on {options.stack} with seed {options.seed}. Log: {journal.path}"
    )
    return 1


sys.exit(main())
