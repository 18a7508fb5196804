"""Shell completion of what only the daemon knows. Each subject is imported only to complete it."""

from collections.abc import Callable
from contextlib import suppress

import click

from veingate.api.client import ask
from veingate.errors import VeingateError

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


def _completer(fetch: Callable[[], list[str]]) -> Completer:
    def complete(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
        with suppress(VeingateError):
            return [name for name in fetch() if name.startswith(typed)]
        return []

    return complete


@_completer
def ids() -> list[str]:
    from veingate.api.people import ListPeople

    return [person.id for person in ask(ListPeople())]


@_completer
def groups() -> list[str]:
    from veingate.api.rules import ShowRules

    return [group.name for group in ask(ShowRules()).groups]


@_completer
def schedules() -> list[str]:
    from veingate.api.rules import ShowRules

    return [schedule.name for schedule in ask(ShowRules()).schedules]


id_argument = click.argument("person_id", metavar="ID", shell_complete=ids)
