"""Erasing old events and dormant people.

A clock that jumps ahead makes everything look old. So only what fell due while the clock ran
steadily goes by itself, people only a few at a time, and nobody suspended. The rest waits
for an admin.
"""

import time
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from veingate.access.events import Event
from veingate.access.people import Person, last_active
from veingate.access.roster import Change, Revocation
from veingate.daemon.site import Site
from veingate.store import audit, expiry
from veingate.store.expiry import Expiry
from veingate.store.store import Former, Records

DAY = 86_400
MAX_EVENTS = 2_000_000
PRUNE_STEP = 20_000  # one transaction, short enough not to hold up a revocation
MAX_UNCONFIRMED_PEOPLE = 3
SWEEP_SECONDS = 3600.0
ACTOR = "retention"


class Due(NamedTuple):
    people: list[tuple[float, Person]]  # with the time when each fell due
    events: int
    expiry: Expiry
    own_since: float  # when the oldest of this door's own events fell due
    restored_since: float  # and the oldest of those that came from backups


def due(site: Site) -> Due:
    now, registry = site.clock.time(), site.registry
    rules = registry.roster.rules
    people: list[tuple[float, Person]] = []
    if site.clock.source and rules.keep_dormant_days:
        for uuid, person in registry.roster.people.items():
            since = last_active(person, registry.activity.get(uuid)) + rules.keep_dormant_days * DAY
            people += [(since, person)] if since <= now else []
    if not (site.clock.source and rules.keep_events_days):
        return Due(people, 0, Expiry(), now, now)
    keep = rules.keep_events_days * DAY
    with registry.store.reading() as records:
        connection, chain = records.connection, records.chain()
        old = Expiry(through=expiry.last_before(connection, now - keep, now), cutoff=now - keep)
        own, own_time = expiry.count_expired(connection, chain, replace(old, restored=False))
        restored, restored_time = 0, None
        if chain.restored:
            restored, restored_time = expiry.count_expired(
                connection, chain, replace(old, own=False)
            )
    return Due(people, own + restored, old, (own_time or now) + keep, (restored_time or now) + keep)


def erase(site: Site, people: list[Person], events: Expiry, actor: str) -> None:
    now = site.clock.time()
    if people:
        site.registry.revoke(
            [
                Revocation(kind="person-removed", person=p.uuid, time=now, actor=actor)
                for p in people
            ]
        )
        site.reader.sync()
        site.registry.settle()
    with site.registry.store.reading() as records:
        chain = records.chain()
        doomed = expiry.expired(records.connection, chain, events)
    for start in range(0, len(doomed), PRUNE_STEP):
        step = set(doomed[start : start + PRUNE_STEP])
        site.registry.commit(lambda _: Change(), partial(_prune, site, chain.uuid, step, actor))
        time.sleep(0.01)  # let a waiting writer in
    if doomed:
        _forget_unmentioned(site)


def _prune(site: Site, log: str, doomed: set[int], actor: str, records: Records) -> None:
    if records.chain().uuid != log:  # the door was wiped meanwhile
        return
    chain, unverified = audit.prune(records.connection, records.chain(), doomed)
    records.put("state", "log", chain)
    detail = {"count": len(doomed), "unverified": unverified}
    records.log([Event(site.clock.time(), "log-pruned", None, actor, detail)])


def _forget_unmentioned(site: Site) -> None:
    """A removed person's ID is kept only for as long as the log mentions them."""
    sql = "SELECT 1 FROM events WHERE person = ? LIMIT 1"
    with site.registry.store.reading() as records:
        unmentioned = [
            uuid
            for uuid, former in records.all("former", Former).items()
            if former.id and not records.connection.execute(sql, (uuid,)).fetchone()
        ]
    if unmentioned:
        site.registry.commit(
            lambda roster: Change(former={u: None for u in unmentioned if u in roster.former})
        )


class Sweeper:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._last = 0.0
        self._rules = site.registry.roster.rules

    def sweep(self) -> None:
        site = self._site
        now, rules = site.clock.time(), site.registry.roster.rules
        if abs(now - self._last) < SWEEP_SECONDS and rules is self._rules:
            return
        self._last, self._rules = now, rules
        found = due(site)
        site.clock.refresh()  # after `due`, so that any jump that it saw is known
        people, events = _automatic(site, found)
        site.awaiting_confirmation = len(people) < len(found.people) or events != found.expiry
        erase(site, people, events, ACTOR)
        with site.registry.store.reading() as records:
            excess = expiry.excess(records.connection, records.chain(), MAX_EVENTS)
        if excess:
            erase(site, [], Expiry(through=excess), ACTOR)


def _automatic(site: Site, found: Due) -> tuple[list[Person], Expiry]:
    """The part of what is due that needs no confirmation."""
    steady = site.clock.steady_since
    people = [person for since, person in found.people if since > steady and not person.suspended]
    events = replace(
        found.expiry,
        own=found.own_since > steady - DAY,
        restored=found.restored_since > steady - DAY,
    )
    return people if len(people) <= MAX_UNCONFIRMED_PEOPLE else [], events
