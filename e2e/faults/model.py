"""What the programs have acknowledged, and what they were asked and may or may not have done."""

from dataclasses import dataclass, field

from .golem import Entries, Golem


@dataclass
class Note:
    """A Grimoire entry. Its last word is its key, which no edit changes."""

    step: int
    author: Golem
    text: str
    acknowledged: bool
    id: str | None = None
    # For each editor, its last acknowledged text and all that it tried since.
    edits: dict[str, list[str]] = field(default_factory=dict)
    edited: bool = False
    maybe_forgotten: bool = False
    forgotten: bool = False

    def texts(self) -> list[str]:
        """Those that it may end with."""
        edits = [text for texts in self.edits.values() for text in texts]
        return edits if self.edited else [self.text, *edits]


@dataclass
class Stored:
    """A Vault entry, or a listing."""

    step: int
    golem: Golem
    id: str
    sha256: str


@dataclass
class Backup:
    step: int
    golem: Golem
    # None is the newest, with its deltas.
    bundle: str | None
    entries: Entries

    def __str__(self) -> str:
        return f"the backup of {self.golem.name} ({self.bundle or 'its newest'})"


@dataclass
class Deed:
    """Something else that was acknowledged, by its id."""

    step: int
    golem: Golem
    id: str


@dataclass
class Model:
    """Workers only add to its collections, and copy one before they go through it."""

    notes: dict[str, Note] = field(default_factory=dict)
    # With the hash of the sealed bytes.
    uploads: list[Stored] = field(default_factory=list)
    # With the hash of the plain bytes.
    files: list[Stored] = field(default_factory=list)
    listings: list[Stored] = field(default_factory=list)
    backups: list[Backup] = field(default_factory=list)
    extensions: list[Deed] = field(default_factory=list)
    purchases: list[Deed] = field(default_factory=list)
    withdrawals: list[Deed] = field(default_factory=list)
    enrolments: list[Deed] = field(default_factory=list)
    revocations: list[Deed] = field(default_factory=list)
    # By the note's key.
    publications: dict[str, Deed] = field(default_factory=dict)
    # By amount, which no two share. The step is None unless it was acknowledged.
    top_ups: dict[int, int | None] = field(default_factory=dict)


def key_of(text: str) -> str:
    return text.split()[-1]


def differences(left: Entries, right: Entries) -> list[str]:
    """The ids of entries that one lacks or has otherwise."""
    return sorted(id for id in left.keys() | right.keys() if left.get(id) != right.get(id))
