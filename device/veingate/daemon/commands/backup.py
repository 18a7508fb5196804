"""Making a backup, and restoring one."""

from functools import partial
from typing import Any

from veingate.access import door
from veingate.access.differences import differences, events_between
from veingate.access.people import renewed
from veingate.access.roster import Change, Roster
from veingate.control import requests
from veingate.daemon.call import Call, handles
from veingate.daemon.deep_stack import thread_with_a_deep_stack
from veingate.daemon.roles import Role
from veingate.daemon.rosters import outstanding
from veingate.errors import VeingateError
from veingate.store import snapshot
from veingate.store.snapshot import Contents, Origin
from veingate.store.store import Records

LAST_TIME = 2**35  # a backup's time is shown only if it is a date that could be real


@handles(Role.ADMIN)
def backup(request: requests.Backup, call: Call) -> object:
    """It holds what is in force, so it can be taken from a disk that accepts no more writes."""
    registry, clock = call.site.registry, call.site.clock
    if registry.began_afresh:
        raise VeingateError(
            "The database had vanished and is now empty, so no backup was made, and the earlier "
            "ones are untouched. Run `veingate restore FILE`, or add people."
        )
    registry.await_events()
    waiting = list(registry.backlog.revocations), list(registry.backlog.restrictions)
    with registry.store.reading() as records:
        stored, chain = records.roster(), records.chain()
        unsaved = outstanding(stored, *waiting)
        roster = stored.after(unsaved)
        events = [*(registry.backlog.events if registry.trouble else []), *unsaved.events]
        origin = Origin(chain.uuid, clock.time() if clock.source else None, chain.ancestors)
        contents = Contents(roster, registry.latches, origin)
        damaged = snapshot.export(records, contents, events, call.send)
    call.record("backup")
    return {
        "people": len(roster.people),
        "fingers": sum(len(person.fingers) for person in roster.people.values()),
        "damaged_fingers": damaged,
        "supersedes": [chain.uuid, *chain.ancestors],
        "began_afresh": registry.has_lost_data,
    }


@handles(Role.ADMIN, needs_database=False)
def restore(request: requests.Restore, call: Call) -> object:
    work = partial(_restore, request.confirmed) if request.confirmed is not None else _preview
    with thread_with_a_deep_stack() as thread:
        return thread.submit(work, call).result()


def _preview(call: Call) -> dict[str, Any]:
    contents = snapshot.contents(call.upload())
    call.site.registry.check()
    return _plan(call, call.roster, contents, _own_log(call)) | _age(call, contents.origin)


def _restore(confirmed: dict[str, Any], call: Call) -> dict[str, Any]:
    site, registry = call.site, call.site.registry
    own_log = _own_log(call)

    def latch(plan: dict[str, Any]) -> None:
        """Before the backup's people and hold-open come into force."""
        if plan["lockdown"] and not site.loop.door.lockdown:
            site.loop.apply(door.Lockdown(), lambda: call.record("lockdown", restored=True))
        if plan["tampered"]:
            site.loop.apply(door.Tamper())

    def work(records: Records, before: Roster) -> None:
        contents, unverified = snapshot.restore(records, call.upload(), before)
        plan, after, now = (
            _plan(call, before, contents, own_log),
            contents.roster,
            site.clock.time(),
        )
        if any(confirmed.get(name) != value for name, value in plan.items()):
            raise VeingateError("The door changed meanwhile, so nothing was restored. Look again.")
        site.loop.call(partial(latch, plan))
        counts = {name: len(plan[name]) for name in ("come_back", "lost")}
        events = [
            *events_between(before, after, partial(call.event, restored=True)),
            call.event("restored", None, unverified=unverified, **counts),
        ]
        people = (renewed(before.people.get(uuid), p, now) for uuid, p in after.people.items())
        records.apply(Change(events, [p for p in people if p is not after.people[p.uuid]]), after)
        site.clock.steady_since = now  # whoever now looks dormant needs confirming

    registry.rebuild(work)
    site.reader.restart()
    registry.settle()
    return confirmed


def _own_log(call: Call) -> str | None:
    if call.site.registry.fault:
        return None
    with call.site.registry.store.reading() as records:
        return records.chain().uuid


def _plan(call: Call, before: Roster, backup: Contents, own_log: str | None) -> dict[str, Any]:
    """Only the door that made a backup knows whether its lockdown or tamper has ended since."""
    registry, rules = call.site.registry, backup.roster.rules
    is_foreign = backup.origin.log != own_log
    latches = registry.latches | backup.latches if is_foreign else registry.latches
    moment = call.site.clock.trusted_now()
    unlocks = moment is not None and rules.is_open(rules.hold_open, moment)
    return differences(before, backup.roster) | {
        "held_open": unlocks and not latches.lockdown,
        "data_lost": bool(registry.fault) or registry.began_afresh,
        "other_door": is_foreign,
        "lockdown": latches.lockdown,
        "tampered": latches.tampered,
    }


def _age(call: Call, origin: Origin) -> dict[str, Any]:
    clock = call.site.clock
    if origin.time is None or not 0 < origin.time < LAST_TIME:
        return {"made_at": None, "age_days": None}
    age = clock.time() - origin.time
    days = int(age // 86_400) if clock.source and age >= 0 else None
    return {"made_at": clock.text(origin.time), "age_days": days}
