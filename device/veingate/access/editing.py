"""Turning what an admin typed, or a row of a staff list, into a checked person."""

import functools
import itertools
import re
from collections.abc import Callable
from datetime import tzinfo
from typing import Any

from msgspec import UNSET
from msgspec.structs import asdict, replace

from veingate.access.dates import DateOrder, parse_limit
from veingate.access.details import Details
from veingate.access.lookalikes import ByAppearance
from veingate.access.names import appearance, fold, some
from veingate.access.people import (
    Person,
    check_cards,
    check_validity,
    parse_card,
    tidy_id,
    tidy_name,
)
from veingate.access.roster import Change, Roster
from veingate.access.rules import ALWAYS, Rules
from veingate.errors import VeingateError
from veingate.values import new_uuid

LIMITS = ("valid_from", "valid_until")


def blank_person(now: float) -> Person:
    return Person(uuid=new_uuid(), id="", name="", group=ALWAYS, added_at=now)


def group_choices(rules: Rules) -> str:
    return f"The groups are {some(sorted(rules.groups))}, and `always`, which has no hours."


class Editor:
    def __init__(self, rules: Rules, zone: tzinfo | None, order: DateOrder | None = None) -> None:
        def group(text: str) -> str:
            if not text.strip():
                raise VeingateError("The group is blank.")
            return rules.group_named(text)

        def card(text: str) -> int | None:
            return parse_card(text) if text.strip() else None

        # A staff list repeats a few dates many times.
        self.limit = functools.cache(lambda text: parse_limit(text, order, zone))
        self._parsers: dict[str, Callable[[str], object]] = {
            "id": tidy_id,
            "name": tidy_name,
            "group": functools.cache(group),
            "valid_from": self.limit,
            "valid_until": self.limit,
            "card": card,
            "duress_card": card,
        }

    def apply(self, person: Person, details: Details) -> Person:
        values: dict[str, Any] = {}
        problems = []
        for name, text in asdict(details).items():
            try:
                if text is not UNSET or (name in ("id", "name") and not getattr(person, name)):
                    values[name] = self._parsers[name](text or "")
            except VeingateError as error:
                problems.append(str(error))
        if problems:
            raise VeingateError(" ".join(problems))
        limits = [name for name in LIMITS if name in values]
        for name in limits:
            values[name], values[f"{name}_time"] = values[name]
        person = replace(person, **values)
        if limits:
            check_validity(person)
        check_cards(person)
        return person


def before_and_after(before: Person, after: Person) -> dict[str, tuple[object, object]]:
    """The fields that differ, as an admin knows them."""

    def shown(person: Person) -> dict[str, object]:
        names = ("id", "name", "group", "card", "duress_card")
        return {name: getattr(person, name) for name in names} | person.validity()

    old, new = shown(before), shown(after)
    return {name: (old[name], new[name]) for name in old if old[name] != new[name]}


def for_the_log(changes: dict[str, tuple[object, object]]) -> dict[str, object]:
    """The new values, except those that identify a person."""
    private = ("id", "name", "card", "duress_card")
    return {name: "changed" if name in private else new for name, (_, new) in changes.items()}


def as_former(person_id: str, number: int = 1) -> str:
    return f"{person_id} (former)" if number == 1 else f"{person_id} (former {number})"


def former_labels(ids: dict[str, str], roster: Roster) -> dict[str, str | None]:
    """What the log calls those whose IDs, given by UUID, go to others. No two labels are alike."""
    labels: dict[str, str | None] = {}
    in_use = set(roster.former.values()) if ids else set()
    for uuid, person_id in ids.items():
        choices = (as_former(person_id, number) for number in itertools.count(1))
        labels[uuid] = label = next(one for one in choices if one not in in_use)
        in_use.add(label)
    return labels


def was_called(label: str, typed: str) -> bool:
    """Whether a removed person with this label in the log had the ID that was typed."""
    return fold(typed) in (fold(label), fold(re.sub(r" \(former( \d+)?\)$", "", label)))


def earlier_holders(roster: Roster, people: list[Person]) -> dict[str, str | None]:
    """New labels for removed people whose IDs these take, so that their histories stay apart."""
    taken = {appearance(person.id) for person in people} if roster.former else set()
    holders = {uuid: old for uuid, old in roster.former.items() if old and appearance(old) in taken}
    return former_labels(holders, roster)


def check_unique(roster: Roster, person: Person) -> None:
    stored = roster.people.get(person.uuid)
    if stored is None or stored.id != person.id:
        for other in ByAppearance(roster).matching(person.id):
            if other.uuid != person.uuid:
                raise VeingateError(
                    f"The ID {other.id!r} is taken by {other.name}. See `person edit`."
                )
    if person.card is not None or person.duress_card is not None:
        for card, first, second in roster.after(Change(people=[person])).card_clashes():
            owner = second if first.uuid == person.uuid else first
            raise VeingateError(f"The card number {card} belongs to {owner.id!r}.")
