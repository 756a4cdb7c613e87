"""Schemathesis loads this. Random requests seldom pass a route's first check, so it makes some half sound."""

import json
import os
import random
import uuid
from typing import Any

import schemathesis
from schemathesis import Case, CheckContext, HookContext, Response

from .client import Client
from .keys import Key

BRIEF = json.loads(os.environ["BAD_INPUT_BRIEF"])
PRICED_HEADERS = ["PAYMENT-SIGNATURE", "X-PAYMENT", "Styx-Max-Charge", "Idempotency-Key"]
chance = random.Random(BRIEF["seed"])


def sign_in() -> str | None:
    return (
        Key(BRIEF["signer"]).sign_in(Client(BRIEF["port"]), BRIEF["owner"]).token if BRIEF["signer"] else None
    )


token = sign_in()


def blend(sound: dict[str, Any], made_up: dict[str, Any]) -> dict[str, Any]:
    """The sound request, with up to two of the made-up members."""
    if "id" in sound:
        sound = {**sound, "id": str(uuid.UUID(int=chance.getrandbits(128), version=4))}
    names = chance.sample(sorted(made_up), min(len(made_up), chance.randint(0, 2)))
    return {**sound, **{name: made_up[name] for name in names}}


@schemathesis.hook
def before_call(context: HookContext, case: Case[Any], kwargs: dict[str, Any]) -> None:
    for parameters in (case.path_parameters, case.query):
        for name in sorted(set(parameters or ()) & set(BRIEF["values"])):
            if chance.random() < 0.75:
                parameters[name] = chance.choice(BRIEF["values"][name])
    for name in PRICED_HEADERS:
        if name in case.headers and chance.random() < 0.8:
            del case.headers[name]
    if "wait" in (case.query or ()) and str(case.query["wait"]) in map(str, range(2, 31)):
        case.query["wait"] = 1
    for ending, sound in BRIEF["bodies"].items():
        if case.path.endswith(ending) and isinstance(case.body, dict) and chance.random() < 0.6:
            case.body = blend(sound, case.body)
    if token:
        # Signing out gets a session of its own to end.
        ends = case.path.endswith("/sessions/current")
        case.headers["Authorization"] = f"Bearer {sign_in() if ends else token}"


@schemathesis.hook
def after_call(context: HookContext, case: Case[Any], response: Response) -> None:
    # It also tries methods that a path lacks, and a success of OPTIONS is not the route's.
    route = case.operation.label if case.method.upper() == case.operation.method.upper() else ""
    with open(BRIEF["tally"], "a") as tally:
        print(route, response.status_code, sep="\t", file=tally)


@schemathesis.check
def no_fault(context: CheckContext, response: Response, case: Case[Any]) -> None:
    """Of the 5xx, only the 503s of docs/api.md may come."""
    if response.status_code == 503 and "retry-after" in response.headers:
        assert response.json()["code"] in ("payment_pending", "unavailable"), "an unknown 503"
    else:
        assert response.status_code < 500, f"a {response.status_code}"
