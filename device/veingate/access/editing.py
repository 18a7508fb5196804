"""Turning what an admin typed, or a staff list holds, into checked people."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any

from msgspec import UNSET, UnsetType
from msgspec.structs import asdict, replace

from veingate.access.dates import AmbiguousDate, DateOrder, parse_limit
from veingate.access.details import Details, StaffRow
from veingate.access.lookalikes import ByAppearance
from veingate.access.names import fold, some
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

MOST_PROBLEMS = 200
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


def changed_fields(before: Person, after: Person) -> dict[str, object]:
    """For the log, which must not hold what identifies a person."""
    private = ("id", "name", "card", "duress_card")
    changes = before_and_after(before, after)
    return {name: "changed" if name in private else new for name, (_, new) in changes.items()}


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


@dataclass
class ImportPlan:
    added: list[Person] = field(default_factory=list)
    updated: list[Person] = field(default_factory=list)
    unchanged: list[Person] = field(default_factory=list)
    missing: list[Person] = field(default_factory=list)  # on the door, but not in the list


def plan_import(
    roster: Roster, rows: list[StaffRow], group: str | None, order: DateOrder | None, now: float
) -> ImportPlan:
    """What a staff list would change. It raises, naming each bad row, unless all are good."""
    if not rows:
        raise VeingateError("The file lists nobody.")
    if group is not None and rows[0].details.group is not UNSET:
        raise VeingateError("The file has a group column, so leave out --group.")
    default: str | UnsetType = UNSET if group is None else roster.rules.group_named(group)
    editor, plan = Editor(roster.rules, None, order), ImportPlan()
    problems = [(row.number, problem) for row in rows for problem in row.problems]
    seen: dict[str, StaffRow] = {}
    unpadded = {key.lstrip("0"): uuid for key, uuid in roster.uuids.items() if key.isdigit()}
    listed = {fold(row.details.id or "") for row in rows}
    for row in rows:
        details = row.details if default is UNSET else replace(row.details, group=default)
        existing = roster.with_id(details.id or "")
        try:
            person = editor.apply(existing or blank_person(now), details)
            key = fold(person.id)
            first = seen.setdefault(key, row)
            if first.details != row.details:
                raise VeingateError(f"The ID {person.id!r} is on row {first.number} too.")
            twin = roster.people.get(unpadded.get(key.lstrip("0"), ""))
            if twin and not existing and fold(twin.id) not in listed:
                raise VeingateError(
                    f"Is {person.id!r} the door's {twin.id!r}? A spreadsheet may have changed its "
                    "leading zeros: format the column as text."
                )
        except VeingateError as error:
            problems.append((row.number, str(error)))
            continue
        if first is row:
            same = plan.unchanged if person == existing else plan.updated
            (same if existing else plan.added).append(person)
    for card, *pair in roster.after(Change(people=plan.added + plan.updated)).card_clashes():
        holder, claimant = pair if fold(pair[1].id) in seen else reversed(pair)
        problems.append((seen[fold(claimant.id)].number, f"Card {card} is {holder.id!r}'s too."))
    if problems:
        raise _bad_rows(problems)
    plan.missing = [person for person in roster.people.values() if fold(person.id) not in seen]
    return plan


def _bad_rows(problems: list[tuple[int, str]]) -> VeingateError:
    lines = [f"row {number}: {problem}" for number, problem in sorted(problems)[:MOST_PROBLEMS]]
    if len(problems) > MOST_PROBLEMS:
        lines.append(f"and {len(problems) - MOST_PROBLEMS:,} more")
    if any(AmbiguousDate.ADVICE in problem for _, problem in problems):
        lines.append("If the file's dates have one order, give --dates dmy or --dates mdy.")
    return VeingateError("\n".join(["Nothing was imported.", *lines]))
