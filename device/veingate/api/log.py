"""Reading the log, verifying it, and explaining decisions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, get_args

from msgspec import Meta
from msgspec.structs import asdict

from veingate.access.dates import parse_span
from veingate.access.decision import REASONS, refusal
from veingate.access.events import Kind, Query
from veingate.access.names import fold, nearest, unknown
from veingate.api.call import Call, handles
from veingate.api.messages import Request, Role, Streaming
from veingate.errors import VeingateError
from veingate.values import Value

if TYPE_CHECKING:
    from veingate.api.ports import DoorControl
    from veingate.directory.directory import Directory
    from veingate.journal.history import History, Line
    from veingate.wall_clock import WallClock

KINDS = get_args(Kind)
ATTEMPT_KINDS = ["granted", "denied", "first-finger", "card-sent"]
NEARBY_SECONDS = 900
MOST_ATTEMPTS = 20
MOST_UNMATCHED = 1000


class LoggedEvent(Value):
    seq: int | None  # It is for admins only, since a gap would show where an event is hidden.
    time: str
    kind: str
    person: str | None  # an ID
    name: str | None
    actor: str | None
    detail: dict[str, Any]


class ExplainedEvent(LoggedEvent):
    explanation: str | None


class LogEnd(Value):
    unwritten: int  # events that the disk is refusing


class Verified(Value):
    ok: bool
    events: int
    problems: list[str]
    head: str


class Explanation(Value, kw_only=True):
    id: str | None
    at: str
    granted: bool
    reason: str | None
    explanation: str | None
    group: str | None
    hours: str
    two_fingers: bool
    held_open: bool
    clock_trusted: bool
    logged: list[ExplainedEvent]
    unmatched: int  # refusals round that time that were of nobody known


class ReadLog(Streaming[LogEnd, list[LoggedEvent]], kw_only=True):
    """Streams pages of events, oldest first."""

    role: ClassVar[Role] = Role.VIEWER
    may_be_read_slowly: ClassVar[bool] = True  # as in a pager
    person: str | None = None
    kinds: list[str] = []
    since: str | None = None
    until: str | None = None
    last: Annotated[int, Meta(ge=0)] | None = None
    follow: bool = False


class VerifyLog(Request[Verified]):
    role: ClassVar[Role] = Role.VIEWER


class Why(Request[Explanation]):
    """What the log says happened, and what today's rules say about that moment."""

    role: ClassVar[Role] = Role.VIEWER
    id: str
    at: str | None = None


class LogHandlers:
    def __init__(
        self, history: History, directory: Directory, door: DoorControl, clock: WallClock
    ) -> None:
        self._history, self._directory, self._door, self._clock = history, directory, door, clock

    def pages(
        self, query: Query, call: Call, last: int | None = None
    ) -> Iterator[list[LoggedEvent]]:
        for lines in self._history.pages(query, self._with_hidden(query, last, call)):
            yield self._visible(lines, call)

    @handles(ReadLog)
    def read(self, request: ReadLog, call: Call) -> LogEnd:
        query = self._query(request)
        last = self._with_hidden(query, request.last, call)
        if request.follow:
            pages = self._history.follow(query, last, call.wait_until)
        else:
            pages = self._history.pages(query, last)
        for lines in pages:
            if events := self._visible(lines, call):
                call.send(events)
        return LogEnd(self._history.unwritten)

    @handles(VerifyLog)
    def verify(self, request: VerifyLog, call: Call) -> Verified:
        events, problems, head = self._history.verify()
        return Verified(not problems, events, problems, head.hex())

    @handles(Why)
    def why(self, request: Why, call: Call) -> Explanation:
        roster, clock = self._directory.roster, self._clock
        rules, uuids = roster.rules, roster.ever_called(request.id)
        if request.at is None:
            when, moment = clock.time(), clock.trusted_now()
            logged, unmatched = self._explained(Query(people=uuids, kinds=["denied"]), 1, call), 0
        else:
            # A bare weekday is looked up in the past, and predicted in the future.
            logged, unmatched = self._attempts_round(request.at, uuids, call)
            when = round(
                sum(parse_span(request.at, clock.now(), ahead=True)) / 2
            )  # A day means noon.
            moment = clock.local(when)
        person = roster.people.get(uuids[-1])
        if person and not call.is_admin:
            person = person.without_duress()
        reason = refusal(person, rules, self._door.door, moment) if person else "removed"
        hours = (rules.hours_of(person.group) if person else None) or ""
        return Explanation(
            id=roster.id_of(uuids[-1]),
            at=clock.text(when),
            granted=reason is None,
            reason=reason,
            explanation=REASONS.get(reason or ""),
            group=person.group if person else None,
            hours=str(rules.schedules.get(hours, hours)),
            two_fingers=rules.two_fingers,
            held_open=moment is not None and rules.is_open(rules.hold_open, moment),
            clock_trusted=bool(clock.source),
            logged=logged,
            unmatched=unmatched,
        )

    def _query(self, request: ReadLog) -> Query:
        for kind in request.kinds:
            if fold(kind) not in KINDS:
                remedy = "See `veingate log --help`."
                raise unknown("kind of event", kind, nearest(kind, KINDS), remedy)
        now, roster = self._clock.now(), self._directory.roster
        query = Query(
            people=None if request.person is None else roster.ever_called(request.person),
            kinds=sorted(set(map(fold, request.kinds))) or None,
            since=None if request.since is None else parse_span(request.since, now)[0],
            until=None if request.until is None else parse_span(request.until, now)[1],
        )
        if query.since is not None and query.until is not None and query.since > query.until:
            raise VeingateError("--since is later than --until.")
        return query

    def _attempts_round(
        self, at: str, uuids: list[str], call: Call
    ) -> tuple[list[ExplainedEvent], int]:
        """Their own attempts, and a count of the refusals that name nobody."""
        start, end = parse_span(at, self._clock.now())
        margin = 0 if end > start else NEARBY_SECONDS
        since, until = start - margin, end + margin
        theirs = Query(people=uuids, kinds=ATTEMPT_KINDS, since=since, until=until)
        refusals = self.pages(
            Query(kinds=["denied"], since=since, until=until), call, MOST_UNMATCHED
        )
        unmatched = sum(not event.person for events in refusals for event in events)
        return self._explained(theirs, MOST_ATTEMPTS, call), unmatched

    def _explained(self, query: Query, last: int, call: Call) -> list[ExplainedEvent]:
        return [
            ExplainedEvent(**asdict(event), explanation=REASONS.get(event.detail.get("reason", "")))
            for events in self.pages(query, call, last)
            for event in events
        ]

    def _visible(self, lines: list[Line], call: Call) -> list[LoggedEvent]:
        return [self._describe(line, call) for line in lines if not _is_hidden(line, call)]

    def _with_hidden(self, query: Query, last: int | None, call: Call) -> int | None:
        """How many events hold the `last` visible ones. A short answer would betray the others."""
        if last is None or call.is_admin:
            return last
        total = last
        while True:
            pages = self._history.pages(query, total)
            needed = last + sum(_is_hidden(line, call) for lines in pages for line in lines)
            if needed <= total:
                return total
            total = needed

    def _describe(self, line: Line, call: Call) -> LoggedEvent:
        roster = self._directory.roster
        person = roster.people.get(line.person or "")
        try:
            time = self._clock.text(line.time, "milliseconds")
        except (ValueError, OverflowError, OSError):
            time = str(line.time)
        return LoggedEvent(
            seq=line.seq if call.is_admin else None,
            time=time,
            kind=line.kind,
            person=roster.id_of(line.person),
            name=person.name if person else None,
            actor=line.actor,
            detail=line.detail if call.is_admin else _without_duress(line.detail),
        )


def _is_hidden(line: Line, call: Call) -> bool:
    """The time of a duress alarm would show whose finger had raised it."""
    return not call.is_admin and line.detail.get("alarm") == "duress"


def _without_duress(detail: dict[str, Any]) -> dict[str, Any]:
    """Only admins may learn who has a duress finger or card. Either card shows as `card`."""
    shown = {name: value for name, value in detail.items() if name not in ("duress", "finger")}
    if "duress_card" in shown:
        shown["card"] = shown.pop("duress_card")
    if shown.get("reason") == "one-finger":  # They may be seen to have two.
        shown["reason"] = "second-finger"
    return shown
