"""Times one side's import and recall on a sample of SciFact, and prints a line of JSON."""

import argparse
import json
from contextlib import closing
from pathlib import Path
from statistics import mean, median, quantiles
from time import perf_counter

import scifact
from mem0_side import Mem0
from styx_side import Styx

# None is a claim, so that no cache can help.
WARM_UP = ("What causes scurvy?", "Sleep improves memory in mice.", "How Vitamin D acts on bone")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", choices=["Styx", "mem0"])
    parser.add_argument("entries", type=int)
    parser.add_argument("scifact", type=Path)
    parser.add_argument("folder", type=Path, help="a new one, for its store")
    parser.add_argument("--queries", type=int, required=True)
    parser.add_argument("--abstracts", action="store_true")
    parser.add_argument("--plain-mem0", action="store_true")
    args = parser.parse_args()

    claims = scifact.claims(args.scifact, args.queries)
    entries = scifact.entries(args.scifact, args.entries, claims, whole=args.abstracts)
    args.folder.mkdir()
    side = Styx(args.folder) if args.side == "Styx" else Mem0(args.folder, hybrid=not args.plain_mem0)
    times, answers = [], []
    with closing(side):
        began = perf_counter()
        side.add(entries)
        import_s = perf_counter() - began
        for query in WARM_UP:
            side.search(query)
        for claim in claims:
            began = perf_counter()
            answers.append(side.search(claim.text))
            times.append((perf_counter() - began) * 1000)

    figures = {
        "name": f"{args.side}, {args.entries} entries",
        "import_s": import_s,
        "p50": median(times),
        "p95": quantiles(times, n=20, method="inclusive")[-1],
        "ndcg": mean(map(scifact.ndcg, claims, answers)),
        "recall": mean(map(scifact.recall, claims, answers)),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
