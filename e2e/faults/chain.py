"""The local chain and facilitator of e2e/chain."""

import json
import subprocess
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from .golem import Json
from .journal import PATIENCE, Stuck
from .link import LOOPBACK
from .place import Place


class Refused(Stuck):
    pass


def port_of(url: str) -> int:
    parts = urlsplit(url)
    if parts.hostname != LOOPBACK or not parts.port:
        raise Stuck(f"{url} is not a port of {LOOPBACK}")
    return parts.port


class Chain:
    def __init__(self, place: Place) -> None:
        with (place.folder / "chain.log").open("w") as log:
            command = ["node", str(Path(__file__).parent.parent / "chain/dist/stack.js")]
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
        # It ends when its input does.
        place.cleanup.callback(process.communicate)
        line = process.stdout and process.stdout.readline()
        if not line:
            raise Stuck("the chain did not start")
        urls = json.loads(line)
        self.rpc = port_of(urls["rpc"])
        self.facilitator = port_of(urls["facilitator"])
        self._control = port_of(urls["control"])

    def op(self, op: str, **fields: object) -> Json:
        connection = HTTPConnection(LOOPBACK, self._control, timeout=PATIENCE)
        try:
            connection.request("POST", "/", json.dumps({"op": op, **fields}))
            reply = connection.getresponse()
            answer = json.load(reply)
        finally:
            connection.close()
        if reply.status != 200:
            raise Refused(f"the chain refused {op}: {answer}")
        return answer
