"""A sample of SciFact, and how good an answer is by its labels."""

import gzip
import json
import math
import random
import re
from dataclasses import dataclass
from pathlib import Path

TOP = 10
# A stop after an initial, as in "C. elegans", ends no title.
TITLE_END = re.compile(r"(?<=[^\s.]{2}[.?!])\s+(?=[^a-z])")


@dataclass(frozen=True)
class Claim:
    text: str
    relevant: frozenset[str]


def claims(folder: Path, count: int) -> list[Claim]:
    lines = map(json.loads, (folder / "queries-test.jsonl").read_text().splitlines()[:count])
    return [Claim(" ".join(line["query"].split()), frozenset(line["relevant"])) for line in lines]


def entries(folder: Path, count: int, asked: list[Claim], whole: bool) -> dict[str, str]:
    """Texts by doc_id: all that the claims cite, and then others, in an order that is the same each time."""
    with gzip.open(folder / "corpus.jsonl.gz", "rt", encoding="utf-8") as file:
        texts = {line["metadata"]["doc_id"]: line["content"] for line in map(json.loads, file)}
    cited = {doc_id for claim in asked for doc_id in claim.relevant}
    if not len(cited) <= count <= len(texts):
        raise SystemExit(f"There can be from {len(cited)} to {len(texts)} entries.")
    chance = random.Random(0)
    chosen = sorted(cited) + chance.sample(sorted(texts.keys() - cited), count - len(cited))
    # A golem favours the newer of two alike, so the cited ones must be neither first nor last.
    chance.shuffle(chosen)
    return {doc_id: texts[doc_id] if whole else TITLE_END.split(texts[doc_id])[0] for doc_id in chosen}


def ndcg(claim: Claim, found: list[str]) -> float:
    gain = sum(1 / math.log2(place + 2) for place, doc_id in enumerate(found) if doc_id in claim.relevant)
    return gain / sum(1 / math.log2(place + 2) for place in range(min(TOP, len(claim.relevant))))


def recall(claim: Claim, found: list[str]) -> float:
    return len(claim.relevant.intersection(found)) / len(claim.relevant)
