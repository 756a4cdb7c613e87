"""Times `golem tui` from outside, as a terminal sees it. `scripts/bench-tui` runs it.

bench.py entries   prints 100,000 entries to import, with 1,500 causal links among 1,000 nodes
bench.py browse    times each screen of the golem in GOLEM_HOME
bench.py type      times typing alone
"""

import fcntl
import json
import os
import pty
import random
import select
import statistics
import struct
import sys
import termios
import time
from pathlib import Path

COLUMNS, ROWS = 160, 50
# The end of a synchronised update, with which each frame ends.
FRAME_END = b"\x1b[?2026l"
# Seconds. A pause after which a search has just begun, and one after which nothing more is coming.
MID_SEARCH, QUIET = 0.155, 1.0
TOPICS = (
    "gas slippage oracle liquidity range pool utilisation rate vault bridge swap fee depth volatility spike "
    "withdrawal lending collateral funding basis sandwich relay block weekend morning curve spread arbitrage"
)
WORDS = TOPICS.split()


def print_entries() -> None:
    dice = random.Random(402)
    for number in range(98_500):
        words = [*dice.choices(WORDS, k=20), f"token{dice.randrange(5_000)}"]
        entry = {
            "content": f"{' '.join(words)}, case {number}",
            "kind": dice.choice(["episode", "episode", "insight", "heuristic", "warning"]),
            "domain": dice.choice(WORDS),
            "confidence": round(dice.random(), 2),
            "emotion": {axis: round(dice.uniform(-1, 1), 2) for axis in ("pleasure", "arousal", "dominance")},
        }
        print(json.dumps(entry))
    labels = [f"{dice.choice(WORDS)} {node}" for node in range(1_000)]
    for number in range(1_500):
        node = number % 999 + 1
        source, target = labels[dice.randrange(node)], labels[node]
        link = {"source": {"label": source}, "target": {"label": target}, "relationship": "causes"}
        content, confidence = f"{source} causes {target}, case {number}", round(dice.random(), 2)
        print(
            json.dumps(
                {"content": content, "kind": "causal_link", "confidence": confidence, "causal_link": link}
            )
        )


class Terminal:
    def __init__(self) -> None:
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
            os.execvpe("golem", ["golem", "tui"], {**os.environ, "TERM": "xterm-256color"})

    def frame(self, keys: str, having: str = "") -> float:
        """Seconds from the keys to the end of the first frame that has that text."""
        began, seen = time.perf_counter(), b""
        os.write(self.fd, keys.encode())
        while FRAME_END not in (seen.partition(having.encode())[2] if having else seen):
            if not select.select([self.fd], [], [], 60)[0]:
                sys.exit(f"No frame with {having!r} came after {keys!r}.")
            seen += os.read(self.fd, 1 << 20)
        return time.perf_counter() - began

    def wait(self, seconds: float) -> float:
        """Reads for so long, and gives the seconds to the last output."""
        began = last = time.perf_counter()
        while select.select([self.fd], [], [], max(0, began + seconds - time.perf_counter()))[0]:
            os.read(self.fd, 1 << 20)
            last = time.perf_counter()
        return last - began

    def answer(self, keys: str) -> float:
        os.write(self.fd, keys.encode())
        return self.wait(QUIET)

    def frames(self, keys: list[str]) -> list[float]:
        times = []
        for key in keys:
            self.wait(0.02)
            times.append(self.frame(key))
        return times

    def close(self) -> None:
        status = Path(f"/proc/{self.pid}/status").read_text()
        print(f"{'Peak memory':<44} {int(status.partition('VmHWM:')[2].split()[0]) * 1024 / 1e6:7.0f} MB")
        os.write(self.fd, b"\x03")
        os.waitpid(self.pid, 0)


def report(work: str, seconds: list[float]) -> None:
    median, most = 1e3 * statistics.median(seconds), 1e3 * max(seconds)
    print(f"{work:<44} {median:7.1f} ms, and at most {most:7.1f}, of {len(seconds)}", flush=True)


def time_typing(terminal: Terminal) -> None:
    """Each key comes just after the last one's search began. Its frame is that which moves the cursor."""
    times = []
    for query in ("slippage in a deep pool", "oracle token42 weekend", "gas spike and funding rate"):
        terminal.answer("/")
        for column, letter in enumerate(query, 4):
            times.append(terminal.frame(letter, f"\x1b[{ROWS};{column}H"))
            terminal.wait(MID_SEARCH)
        terminal.answer("\x1b")
    report("A key, while a search runs", times)


def time_screens(terminal: Terminal) -> None:
    report("A frame of the list", terminal.frames(["j"] * 100 + [" "] * 100 + ["\x1b[F", "\x1b[H"] * 10))
    report("The results of a sort or a category", [terminal.answer(key) for key in "crpas\t\t\t\t\t\t"])
    report("The results of a search, from Enter", [terminal.answer(f"/{word} pool\r") for word in WORDS[:9]])
    terminal.answer("\x1b")
    report("Laying out 1,000 nodes", [terminal.frame("L", "1,000")])
    terminal.wait(QUIET)
    arrows = [f"\x1b[{way}" for way in "AACCBBBBDDDDAACC"]
    report("A frame of that graph", terminal.frames([*"jjjjllllg", *arrows, *"+++", *arrows, *"+++jlg0"] * 4))


def main() -> None:
    if sys.argv[1] == "entries":
        return print_entries()
    terminal = Terminal()
    report("Starting, to the first list", [terminal.frame("", "100,000")])
    terminal.wait(QUIET)
    time_typing(terminal)
    if sys.argv[1] == "browse":
        time_screens(terminal)
    terminal.close()


if __name__ == "__main__":
    main()
