"""Reading the log, verifying it, and explaining decisions."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, get_args

import msgspec

from veingate.access.dates import parse_span
from veingate.access.decision import REASONS, refusal
from veingate.access.events import Kind
from veingate.access.names import fold, nearest, unknown
from veingate.control import requests
from veingate.daemon.call import Call, handles
from veingate.daemon.roles import Role
from veingate.errors import VeingateError
from veingate.store import audit
from veingate.store.audit import Entry, Query
from veingate.store.chain import Chain

PAGE = 1000
MOST_PROBLEMS = 20
NEARBY_SECONDS = 900
KINDS = get_args(Kind)


def _detail(entry: Entry) -> dict[str, Any]:
    with suppress(msgspec.DecodeError):  # `log verify` reports it
        return msgspec.json.decode(entry.detail, type=dict[str, Any])
    return {}


def _without_duress(detail: dict[str, Any]) -> dict[str, Any]:
    """Only admins may learn who has a duress finger or card. Either card shows as `card`."""
    shown = {name: value for name, value in detail.items() if name not in ("duress", "finger")}
    if "duress_card" in shown:
        shown["card"] = shown.pop("duress_card")
    return shown


def describe(entry: Entry, call: Call, **notes: object) -> dict[str, Any]:
    person = call.roster.people.get(entry.person or "")
    detail = _detail(entry) | notes
    if call.caller.role != Role.ADMIN:
        detail = _without_duress(detail)
    try:
        time = call.site.clock.text(entry.time, "milliseconds")
    except (ValueError, OverflowError, OSError):
        time = str(entry.time)
    return {
        "seq": entry.seq,
        "time": time,
        "kind": entry.kind,
        "person": call.roster.id_of(entry.person),
        "name": person.name if person else None,
        "actor": entry.actor,
        "detail": detail,
    }


def _origin(entry: Entry, chain: Chain) -> dict[str, str]:
    log = chain.origin_of(entry.seq)
    return {} if log == chain.uuid else {"restored_from": log[:8]}


def pages(
    call: Call, query: Query, last: int | None = None, *, follow: bool = False
) -> Iterator[list[dict[str, Any]]]:
    """The stored events, and then any that the disk is refusing, numbered as they will be."""
    registry = call.site.registry
    registry.await_events()
    with registry.store.reading() as records:
        chain = records.chain()
        waiting = list(registry.backlog.events) if registry.trouble and not follow else []
        unsaved = [
            audit.as_entry(event)._replace(seq=seq)
            for seq, event in enumerate(waiting, start=chain.last + 1)
            if query.matches(event)
        ]
        if last is not None:
            unsaved = unsaved[max(len(unsaved) - last, 0) :]
            last -= len(unsaved)
        span = audit.bounds(records.connection, query, last)
    yield from _stored_pages(call, query, span, chain, follow=follow)
    for start in range(0, len(unsaved), PAGE):
        yield [describe(entry, call, unsaved=True) for entry in unsaved[start : start + PAGE]]


def _stored_pages(
    call: Call, query: Query, span: tuple[int, int], chain: Chain, *, follow: bool
) -> Iterator[list[dict[str, Any]]]:
    """Each page is its own short transaction, so a slow reader holds nothing up."""
    registry, (low, high) = call.site.registry, span
    while True:
        with registry.store.reading() as records:
            if follow:
                before, chain = chain, records.chain()
                low, high = low if chain.uuid == before.uuid else 0, chain.last  # 0 after a wipe
            entries = audit.page(records.connection, chain, query, (low, high), PAGE)
        if entries:
            yield [describe(entry, call, **_origin(entry, chain)) for entry in entries]
        low = entries[-1].seq + 1 if len(entries) == PAGE else max(low, high + 1)
        if low > high:
            if not follow:
                return
            with registry.written:
                registry.written.wait(1.0)
            call.check_connected()


@handles(Role.VIEWER)
def read_log(request: requests.ReadLog, call: Call) -> object:
    for kind in request.kinds:
        if fold(kind) not in KINDS:
            raise unknown("kind of event", kind, nearest(kind, KINDS), "See `veingate log --help`.")
    now = call.site.clock.now()
    query = Query(
        people=None if request.person is None else call.roster.ever_called(request.person),
        kinds=sorted(set(map(fold, request.kinds))) or None,
        since=None if request.since is None else parse_span(request.since, now)[0],
        until=None if request.until is None else parse_span(request.until, now)[1],
    )
    if query.since is not None and query.until is not None and query.since > query.until:
        raise VeingateError("--since is later than --until.")
    for events in pages(call, query, request.last, follow=request.follow):
        call.send(events)
    return {
        "unwritten": len(call.site.registry.backlog.events) if call.site.registry.trouble else 0
    }


@handles(Role.VIEWER)
def verify_log(request: requests.VerifyLog, call: Call) -> object:
    call.site.registry.await_events()
    problems: list[str] = []
    events = 0
    with call.site.registry.store.reading() as records:
        chain, roster = records.chain(), records.roster()
        for entry, _, problem in audit.walk(records.connection, chain):
            events += 1
            if entry.person and not (
                entry.person in roster.people or entry.person in roster.former
            ):
                problem = problem or f"event {entry.seq} is about a person whose record is gone"
            if entry.kind in ("log-pruned", "restored") and _detail(entry).get("unverified"):
                problem = problem or f"event {entry.seq} dealt with events that did not verify"
            if problem and len(problems) < MOST_PROBLEMS:
                problems.append(problem)
        problems += filter(None, [audit.lost_tail(records.connection, chain)])
    return {"ok": not problems, "events": events, "problems": problems, "head": chain.head.hex()}


@handles(Role.VIEWER)
def why(request: requests.Why, call: Call) -> object:
    """What the log says happened, and what today's rules say about that moment."""
    roster, clock = call.roster, call.site.clock
    uuids = roster.ever_called(request.id)
    if request.at is None:
        when, moment = clock.time(), clock.trusted_now()
        query, last = Query(people=uuids, kinds=["denied"]), 1
    else:
        # A bare weekday is looked up in the past, and predicted in the future. A day means noon.
        start, end = parse_span(request.at, clock.now())
        margin = 0 if end > start else NEARBY_SECONDS
        kinds = ["granted", "denied", "first-finger", "card-sent"]
        query, last = Query(people=uuids, kinds=kinds, since=start - margin, until=end + margin), 20
        when = round(sum(parse_span(request.at, clock.now(), ahead=True)) / 2)
        moment = clock.local(when)
    logged = [event for events in pages(call, query, last) for event in events]
    unmatched = Query(kinds=["denied"], since=query.since, until=query.until)
    nearby = pages(call, unmatched, PAGE) if request.at else iter(())
    person = roster.people.get(uuids[-1])
    reason = refusal(person, roster.rules, call.site.loop.door, moment) if person else "removed"
    hours = roster.rules.hours_of(person.group) if person else None
    return {
        "id": roster.id_of(uuids[-1]),
        "at": clock.text(when),
        "granted": reason is None,
        "reason": reason,
        "explanation": REASONS.get(reason or ""),
        "group": person and person.group,
        "hours": str(roster.rules.schedules.get(hours or "", hours or "")),
        "two_fingers": roster.rules.two_fingers,
        "held_open": moment is not None and roster.rules.is_open(roster.rules.hold_open, moment),
        "clock_trusted": bool(clock.source),
        "logged": [e | {"explanation": REASONS.get(e["detail"].get("reason"))} for e in logged],
        "unmatched": sum(not event["person"] for events in nearby for event in events),
    }
