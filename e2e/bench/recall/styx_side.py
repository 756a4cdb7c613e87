"""A golem in its default configuration, through its command line."""

import json
import os
import subprocess
from pathlib import Path

from scifact import TOP


class Styx:
    def __init__(self, folder: Path) -> None:
        self.file = folder / "entries.jsonl"
        self.variables = {**os.environ, "GOLEM_HOME": str(folder / "home")}
        self.recaller: subprocess.Popen[bytes] | None = None
        alone = {**self.variables, "BARDO_STYX_ENABLED": "false"}
        subprocess.run(["golem", "init"], env=alone, check=True, capture_output=True)

    def add(self, entries: dict[str, str]) -> None:
        lines = ({"content": text, "metadata": {"doc_id": doc_id}} for doc_id, text in entries.items())
        self.file.write_text("".join(json.dumps(line) + "\n" for line in lines))
        for command in (["import", str(self.file)], ["index"]):
            subprocess.run(["golem", *command], env=self.variables, check=True, stdout=subprocess.DEVNULL)

    def search(self, query: str) -> list[str]:
        if self.recaller is None:
            command = ["golem", "recall", "--queries", "-", "--limit", str(TOP)]
            pipe = subprocess.PIPE
            self.recaller = subprocess.Popen(command, env=self.variables, stdin=pipe, stdout=pipe)
        assert self.recaller.stdin and self.recaller.stdout
        self.recaller.stdin.write(f"{query}\n".encode())
        self.recaller.stdin.flush()
        answer = json.loads(self.recaller.stdout.readline())
        if answer["model"] is None:
            raise SystemExit("The golem has no model, and searched by keyword alone.")
        return [hit["metadata"]["doc_id"] for hit in answer["hits"]]

    def close(self) -> None:
        if self.recaller:
            self.recaller.communicate()
