"""Working out what a staff list would change."""

import functools
import re
import shlex
from dataclasses import dataclass, field
from datetime import datetime, time, tzinfo
from typing import Any

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from veingate.access.dates import DAY_NUMBER, AmbiguousDate
from veingate.access.details import Details, ImportOptions, StaffRow
from veingate.access.editing import Editor, as_former, blank_person, group_choices
from veingate.access.lookalikes import ByAppearance
from veingate.access.names import appearance, searchable, some, spelled_out
from veingate.access.people import Person, tidy_name
from veingate.access.roster import Change, Roster
from veingate.access.staff_lists import list_name
from veingate.errors import VeingateError

MOST_PROBLEMS = 200
_LATIN = re.compile("[\u00c0-\u024f\u1e00-\u1eff]")


@dataclass
class ImportPlan:
    list_name: str = ""
    added: list[Person] = field(default_factory=list)
    # These are on the door already, and are given here as they are to be.
    listed: list[Person] = field(default_factory=list)
    # Where a change is held back, this has the person as the file wants them, by UUID.
    wanted: dict[str, Person] = field(default_factory=dict)
    # Their IDs go to people who are added.
    replaced: list[Person] = field(default_factory=list)
    # These were on the list, and are given here as taken off it.
    missing: list[Person] = field(default_factory=list)
    # These are neither in the file nor on the list.
    others: list[Person] = field(default_factory=list)
    # These keep their group in spite of --group.
    kept_group: list[Person] = field(default_factory=list)
    # These stay suspended although the file has them as active.
    still_suspended: list[Person] = field(default_factory=list)


def plan_import(
    roster: Roster, rows: list[StaffRow], options: ImportOptions, now: float, zone: tzinfo | None
) -> ImportPlan:
    """It raises, naming each bad row, unless all are good."""
    if not rows:
        raise VeingateError("The file lists nobody.")
    return _Planner(roster, rows, options, now, zone).run()


class _Planner:
    def __init__(
        self,
        roster: Roster,
        rows: list[StaffRow],
        options: ImportOptions,
        now: float,
        zone: tzinfo | None,
    ) -> None:
        self._roster, self._rows, self._options, self._now = roster, rows, options, now
        self._plan = ImportPlan()
        self._wall_clock = datetime.fromtimestamp(now, zone).replace(tzinfo=None)
        self._editor = Editor(roster.rules, zone, options.date_order)
        self._people = ByAppearance(roster)
        self._group = None if options.group is None else roster.rules.group_named(options.group)
        self._hours_within = functools.cache(roster.rules.hours_within)
        self._keys = [appearance(row.details.id or "") for row in rows]
        self._in_file = {key: self._people.with_appearance(key) for key in self._keys}
        self._first_rows: dict[str, StaffRow] = {}  # The key is the appearance of the ID.
        self._renamed = set(map(appearance, options.renamed))
        self._replace = set(map(appearance, options.replace))
        self._removed = {appearance(former) for former in roster.former.values() if former}
        self._unpadded = {key.lstrip("0"): u for key, u in roster.uuids.items() if key.isdigit()}
        self._without_group: list[str] = []

    def run(self) -> ImportPlan:
        plan, roster = self._plan, self._roster
        known = [person for alike in self._in_file.values() for person in alike]
        plan.list_name = list_name(roster, known, len(self._in_file), self._options)
        problems = []
        for row, key in zip(self._rows, self._keys, strict=True):
            if row.problems:
                problems += [(row.number, problem) for problem in row.problems]
                continue
            try:
                self._take(row, key)
            except VeingateError as error:
                problems.append((row.number, str(error)))
        problems += self._card_clashes()
        self._raise_for(problems)
        present = {person.uuid for person in known}
        for person in roster.people.values():
            if person.uuid not in present:
                self._note_absence(person)
        return plan

    def _note_absence(self, person: Person) -> None:
        plan = self._plan
        if plan.list_name in person.lists or (self._options.adopt and not person.lists):
            lists = tuple(name for name in person.lists if name != plan.list_name)
            plan.missing.append(replace(person, lists=lists))
        else:
            plan.others.append(person)

    def _take(self, row: StaffRow, key: str) -> None:
        first = self._first_rows.setdefault(key, row)
        if key and first is not row:
            if replace(first, number=row.number) != row:
                raise VeingateError(f"The ID {row.details.id!r} is on row {first.number} too.")
            return
        details, existing = self._details(row), self._holder(row.details.id or "", key)
        if existing and key in self._replace and not self._was_replaced(existing, details):
            self._plan.replaced.append(existing)
            existing = None
        is_renamed = key in self._renamed or self._options.all_renamed
        if (
            existing
            and details.name
            and not (is_renamed or _same_name(existing.name, details.name))
        ):
            raise VeingateError(_reused(existing, tidy_name(details.name)))
        if existing:
            self._update(existing, details, row.suspended)
        elif not (row.suspended and key in self._removed and key not in self._replace):
            self._add(details, row.suspended)

    def _was_replaced(self, holder: Person, details: Details) -> bool:
        """Repeating an import with --replace must not erase the newcomer."""
        has_predecessor = appearance(as_former(holder.id)) in self._removed
        if not has_predecessor or holder.name != tidy_name(details.name or ""):
            return False
        if holder.fingers:
            raise VeingateError(
                f"The ID {holder.id!r} has gone to {holder.name} already, who has enrolled since. "
                "Leave out its --replace or, if this is yet another person, first use "
                "`veingate person remove`."
            )
        return True

    def _details(self, row: StaffRow) -> Details:
        """Of several starts the latest counts, and of several ends the earliest."""
        return replace(
            row.details,
            group=row.details.group or UNSET,
            valid_from=self._strictest(row.starts, row.details.valid_from, is_start=True),
            valid_until=self._strictest(row.ends, row.details.valid_until, is_start=False),
        )

    def _strictest(
        self, cells: tuple[str, ...], otherwise: str | UnsetType, *, is_start: bool
    ) -> str | UnsetType:
        if len(cells) < 2:
            return cells[0] if cells else otherwise

        def moment(cell: str) -> tuple[Any, time]:
            day, time_of_day = self._editor.limit(cell)
            return day, time_of_day or (time.min if is_start else time.max)

        filled = sorted(filter(None, cells), key=moment, reverse=is_start)
        return filled[0] if filled else ""

    def _holder(self, typed: str, key: str) -> Person | None:
        alike = self._in_file[key]
        if len(alike) > 1:
            raise VeingateError(
                f"Several people have an ID that looks like {typed!r}. Change one, with "
                f"`veingate person edit {spelled_out(alike[-1].id)} --id NEW`."
            )
        return alike[0] if alike else None

    def _add(self, details: Details, suspended: bool) -> None:
        if details.group is UNSET and self._group:
            details = replace(details, group=self._group)
        person = self._editor.apply(blank_person(self._now), details)
        twin = self._roster.people.get(self._unpadded.get(person.id.lstrip("0"), ""))
        if twin and appearance(twin.id) not in self._in_file:
            raise VeingateError(
                f"Is {person.id!r} the door's {twin.id!r}? A spreadsheet may have changed its "
                "leading zeros: format the column as text. If it is somebody else, add them with "
                "`veingate person add`."
            )
        if details.group is UNSET and self._roster.rules.groups:
            self._without_group.append(person.id)
        self._plan.added.append(
            replace(
                person,
                suspended=suspended,
                awaiting_enrolment=self._options.invite and not suspended,
                lists=(self._plan.list_name,),
            )
        )

    def _update(self, before: Person, details: Details, suspended: bool) -> None:
        plan = self._plan
        if details.group is UNSET and self._group:
            if self._hours_within(self._group, before.group):
                details = replace(details, group=self._group)
            else:
                plan.kept_group.append(before)
        if (details.id, details.name) == (before.id, before.name):  # These were checked before.
            details = replace(details, id=UNSET, name=UNSET)
        wanted = self._editor.apply(before, details)
        if suspended:
            wanted = replace(wanted, suspended=True)
        elif before.suspended:
            plan.still_suspended.append(before)
        if plan.list_name not in wanted.lists:
            wanted = replace(wanted, lists=(*wanted.lists, plan.list_name))
        allowed = wanted if self._options.widen else self._no_wider(before, wanted)
        if allowed != wanted:
            plan.wanted[before.uuid] = wanted
        plan.listed.append(allowed)

    def _no_wider(self, before: Person, wanted: Person) -> Person:
        """`wanted`, except for each field that would give more access than `before` has."""
        if wanted == before:
            return before
        kept = []
        if not self._hours_within(wanted.group, before.group):
            kept += ["group"]
        kept += self._limits_to_keep(before, wanted)
        # A panel gives each card number its own rights, and hears of duress by the duress card.
        if wanted.card is not None:
            kept += ["card"]
        return replace(wanted, **{name: getattr(before, name) for name in [*kept, "duress_card"]})

    def _limits_to_keep(self, before: Person, wanted: Person) -> list[str]:
        start, end = ["valid_from", "valid_from_time"], ["valid_until", "valid_until_time"]
        if wanted.starts >= before.ends or wanted.ends <= before.starts:
            # Half of one period and half of the other would end before it began.
            is_over = wanted.ends <= min(self._wall_clock, before.starts)
            return [] if is_over else start + end
        kept = []
        if wanted.starts < before.starts:
            kept += start
        if wanted.ends > before.ends or (before.valid_until and not wanted.valid_until):
            kept += end
            # The start of a renewal, without its end, would only lock them out until then.
            if before.starts <= self._wall_clock < wanted.starts:
                kept += start
        return kept

    def _card_clashes(self) -> list[tuple[int, str]]:
        plan, rows = self._plan, self._first_rows
        people = plan.added + plan.listed
        if all(person.card is None and person.duress_card is None for person in people):
            return []
        change = Change(people=people, former={person.uuid: None for person in plan.replaced})
        problems = []
        for card, *pair in self._roster.after(change).card_clashes():
            holder, claimant = pair if appearance(pair[1].id) in rows else reversed(pair)
            problem = f"Card {card} is {holder.id!r}'s too."
            if holder.uuid in plan.wanted or claimant.uuid in plan.wanted:
                problem += " To let the file change card numbers, give --widen."
            problems.append((rows[appearance(claimant.id)].number, problem))
        return problems

    def _raise_for(self, problems: list[tuple[int, str]]) -> None:
        lines = [f"row {number}: {problem}" for number, problem in sorted(problems)[:MOST_PROBLEMS]]
        if len(problems) > MOST_PROBLEMS:
            lines.append(f"and {len(problems) - MOST_PROBLEMS:,} more")
        if any(AmbiguousDate.ADVICE in problem for _, problem in problems):
            lines.append("If the file's dates have one order, give --dates dmy or --dates mdy.")
        if any(DAY_NUMBER in problem for _, problem in problems):
            lines.append("To read day numbers as Excel counts them, give --dates excel.")
        if sum("--renamed" in problem for _, problem in problems) > 1:
            lines.append("If every one of those is the same person, give --all-renamed.")
        if self._without_group:
            lines.append(
                f"These new people have no group: {some(self._without_group)}. Give --group GROUP. "
                + group_choices(self._roster.rules)
            )
        if lines:
            raise VeingateError("\n".join(["Nothing was imported.", *lines]))


def _same_name(one: str, other: str) -> bool:
    """Case, Latin accents, punctuation and the order of the words make no difference."""

    def words(name: str) -> list[str]:
        plain = _LATIN.sub(lambda letter: searchable(letter[0]), appearance(name))
        return sorted(re.sub(r"[,.-]", " ", re.sub("['’]", "", plain)).split())

    return one == other or words(one) == words(other)


def _reused(holder: Person, name: str) -> str:
    typed = shlex.quote(appearance(holder.id) if not holder.id.isascii() else holder.id)
    return (
        f"The ID {holder.id!r} is {holder.name}'s, and the file calls them {name}. "
        f"Give --renamed {typed} if it is the same person, or --replace {typed} to erase "
        f"{holder.name} and add somebody new."
    )
