"""An agent in Python that uses a golem through its local API, with the standard library alone.

Start `golem run`, and then run this with the same GOLEM_HOME.
"""

import json
import os
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path
from typing import Any


class Golem:
    def __init__(self, home: Path) -> None:
        if not (home / "api.url").exists():
            raise SystemExit(f"No golem is running in {home}. Start `golem run`.")
        self.url = (home / "api.url").read_text().strip()
        self.token = (home / "api.token").read_text().strip()
        # The token is for this machine, so it must not go to a proxy.
        self.http = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def call(self, method: str, path: str, body: object = None) -> Any:
        request = urllib.request.Request(
            f"{self.url}/v1/{path}",
            method=method,
            data=None if body is None else json.dumps(body).encode(),
            headers={"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"},
        )
        try:
            with self.http.open(request, timeout=120) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as refusal:
            raise RuntimeError(json.load(refusal)["detail"]) from None

    def remember(self, content: str, **fields: object) -> str:
        return str(self.call("POST", "entries", {"content": content, **fields})["id"])

    def recall(self, query: str, limit: int = 5) -> list[dict[str, Any]]:
        return list(
            self.call("GET", "recall?" + urllib.parse.urlencode({"q": query, "limit": limit}))["hits"]
        )

    def forget(self, entry: str) -> None:
        self.call("DELETE", f"entries/{entry}")


def main() -> None:
    golem = Golem(Path(os.environ.get("GOLEM_HOME") or "~/.golem").expanduser())

    entry = golem.remember("Swaps slip most while gas is high", domain="swaps", confidence=0.8)
    for hit in golem.recall("When do swaps slip?"):
        print(f"Recalled: {hit['content']}")

    # Ask before acting, and say afterwards what came of it. The golem learns from many of these.
    prediction = golem.call("POST", "predictions", {"domain": "swaps", "signals": ["gas high"]})
    episode = golem.call(
        "POST", f"predictions/{prediction['id']}/outcome", {"outcome": "slippage", "pnl": -12}
    )
    print(f"Reported episode {episode['id']}")

    golem.forget(entry)


if __name__ == "__main__":
    main()
