"""Puts the service's questions to the user."""

from typing import TypeVar

from msgspec.structs import replace

from veingate.api.client import ask
from veingate.api.messages import Confirmable
from veingate.cli.output import confirm
from veingate.errors import Unconfirmed

Reply = TypeVar("Reply")


def ask_confirmed(request: Confirmable[Reply], yes: bool) -> Reply:
    """Repeats the request with each question that the user has agreed to. `yes` agrees to all."""
    agreed: list[str] = []
    while True:
        try:
            return ask(replace(request, confirmed=yes or agreed))
        except Unconfirmed as question:
            confirm(str(question), yes=False)
            agreed.append(str(question))
