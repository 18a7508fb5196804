"""The door's knowledge in memory, kept in step with the database without ever waiting for it.

Whatever widens access is stored first and holds afterwards. Whatever narrows it holds at once and
is stored afterwards, for as many tries as that takes.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from veingate.access.events import Event, Kind
from veingate.access.people import Activity, renewed
from veingate.access.restriction import Restriction
from veingate.access.roster import Change, Revocation, Roster
from veingate.control.home import Home
from veingate.daemon.backlog import Backlog
from veingate.daemon.clock import Clock
from veingate.daemon.latch_keeper import LatchKeeper
from veingate.daemon.rosters import Rosters, outstanding
from veingate.daemon.write_lock import PATIENCE_SECONDS, STALLED, WriteLock, check_not_stalled
from veingate.errors import VeingateError
from veingate.store.database import DiskTrouble
from veingate.store.keys import read_keys
from veingate.store.store import Latches, Records, Store

LARGE_CHANGE_SECONDS = 60.0
RETRY_SECONDS = 1.0
IDLE_SECONDS = 0.25
PARTLY_DONE = (
    "Only what takes access away is in force. The rest could not be saved, so it was not done: "
    "repeat the command when the disk is mended."
)


class Registry:
    """`record`, `saw`, `set_latches` and every attribute are safe to use from the door loop."""

    def __init__(self, home: Home, clock: Clock) -> None:
        self.activity: dict[str, Activity] = {}
        self.listeners: list[Callable[[Event], None]] = []  # they must not block
        self.backlog = Backlog(home.runtime)
        self.latch_keeper = LatchKeeper(home, self.backlog)
        self.latches = self.latch_keeper.at_start
        self.written = threading.Condition()  # notified after each attempt to write
        self._home, self._clock = home, clock
        self._rosters = Rosters(self.backlog)
        self._trouble: str | None = None
        self._store: Store | None = None
        self._unopened = ""
        self.has_lost_data = False  # the database vanished, and no backup has been restored
        self._unscrubbed = True  # the last run may have died between an erasure and its scrub
        self._memory = threading.Lock()  # never held across I/O
        self._writing = WriteLock()
        self._wake = threading.Event()
        try:
            self._adopt(self._new_store())
        except (VeingateError, OSError) as error:
            self._unopened = str(error)
            self.latches |= self.latch_keeper.salvage(self._new_store)

    @property
    def roster(self) -> Roster:
        return self._rosters.in_force

    @property
    def trouble(self) -> str | None:
        """Why the backlog cannot be written."""
        return STALLED if self._writing.is_stalled else self._trouble

    @property
    def fault(self) -> str | None:
        """Why the database is unusable, and the way back. Meanwhile no finger opens the door."""
        if self._store is None:
            return self._unopened
        return str(self._store.database.damage or "") or None

    @property
    def store(self) -> Store:
        if self._store is None or self.fault:
            raise VeingateError(self.fault)
        return self._store

    @property
    def began_afresh(self) -> bool:
        """The database stands in for one that vanished, and nobody has been put in it yet."""
        stored = self._rosters.stored
        return self.has_lost_data and not (stored.people or stored.former)

    def check(self) -> None:
        """Look for damage now. Any that is found becomes the `fault`."""
        with suppress(VeingateError):
            self.store.check()

    def event(self, kind: Kind, person: str | None, actor: str | None, **detail: object) -> Event:
        doubt = {} if self._clock.source else {"clock": "untrusted"}
        return Event(self._clock.time(), kind, person, actor, detail | doubt)

    def record(
        self, kind: Kind, person: str | None = None, actor: str | None = None, **detail: object
    ) -> None:
        event = self.event(kind, person, actor, **detail)
        with self._memory:
            self.backlog.add(event)
        self._wake.set()
        self._announce([event])

    def saw(self, person: str, margin: float) -> None:
        before, now = self.activity.get(person, Activity()), self._clock.time()
        if not self._clock.source:  # a clock that is not set must not make them dormant
            now = max(now, before.last_seen)
        with self._memory:
            self.activity[person] = before.after_match(now, margin)
            self.backlog.active.add(person)

    def restart_scores(self, person: str) -> None:
        with self._memory:
            if person in self.activity:
                self.activity[person] = Activity(last_seen=self.activity[person].last_seen)
                self.backlog.active.add(person)

    def set_latches(self, latches: Latches) -> None:
        if latches != self.latches:
            with self._memory:
                self.latches = self.backlog.latches = latches
            self._wake.set()

    def revoke(self, revocations: list[Revocation]) -> None:
        """In force on return. `settle` says whether it is stored too."""
        self._rosters.revoke(revocations)

    def settle(self) -> None:
        """Wait until every revocation, restriction and latch is stored, or raise."""
        self.backlog.copy()
        with self.written:
            self._wake.set()
            if self.written.wait_for(lambda: not self._unsettled, PATIENCE_SECONDS):
                return
        lasts = "a power cut" if self.backlog.copy() else "a restart"
        raise DiskTrouble(
            f"This is in force, but not yet durable: {lasts} could undo it. It is being retried; "
            f"`veingate status` shows when it is saved.\n{self.fault or self.trouble or STALLED}"
        )

    def await_events(self) -> None:
        """Give the events so far a moment to reach the database."""
        with self.written:
            self.written.wait_for(lambda: not self.backlog.events or self.trouble, RETRY_SECONDS)

    @contextmanager
    def exclusive(self) -> Iterator[Roster]:
        """The sole right to write, with the backlog written first, and the roster as stored."""
        with self._writing.held():
            try:
                self._flush()
                yield self._rosters.stored
            finally:
                self._wake.set()

    def change(
        self, build: Callable[[Roster], Change], also: Callable[[Records], None] | None = None
    ) -> Change:
        """Like `commit`, but whatever part narrows access holds at once, whatever the disk does.

        `build` may be called twice.
        """
        roster = self.roster
        change = build(roster)

        def rebuild(stored: Roster) -> Change:
            return change if stored is roster else build(stored)

        restriction = Restriction.of(change, roster)
        if restriction is None:
            return self.commit(rebuild, also)
        if restriction.is_whole and also is None:
            self._rosters.restrict(restriction)
            self.settle()
            return change
        with self._rosters.restricted(restriction):
            try:
                check_not_stalled(self._home.state)
                return self.commit(rebuild, also)
            except DiskTrouble as error:
                cause = str(error)
                self._rosters.restrict(restriction)
        try:
            self.settle()
        except DiskTrouble as error:
            cause = str(error)
        raise DiskTrouble(f"{PARTLY_DONE}\n{cause}")

    def commit(
        self, build: Callable[[Roster], Change], also: Callable[[Records], None] | None = None
    ) -> Change:
        """Builds a change from the stored roster, and stores it with whatever `also` writes."""
        with self.exclusive() as roster, self._writing.timed(LARGE_CHANGE_SECONDS):
            change, now = build(roster), self._clock.time()
            change.people = [renewed(roster.people.get(p.uuid), p, now) for p in change.people]
            self._rosters.note_stored(self._write(change, also))
        return change

    @contextmanager
    def releasing(self, latches: Latches) -> Iterator[None]:
        """Stores these latches before the block puts them in force, since that widens access."""
        with self._writing.held():
            try:
                self._write_urgent(latches)
                yield
            finally:
                with self._memory:
                    self.backlog.latches = self.latches
                self._wake.set()

    def rewrite(self, work: Callable[[Records, Roster], None]) -> None:
        """Let `work` replace everything in one transaction. The latches stay as they are."""
        with self.exclusive() as roster:
            with self.store.writing() as records:
                work(records, roster)
                records.put("state", "latches", self.latches)
                roster, activity = records.roster(), records.activity()
                vanished = records.has_lost_data()
            with self._memory:
                self.activity, self._unscrubbed, self.has_lost_data = activity, True, vanished
            self._rosters.note_stored(roster)

    def rebuild(self, work: Callable[[Records, Roster], None]) -> None:
        """`rewrite`, in a new file if need be, which takes the old one's place only once whole."""
        with self._writing.held(wait_for_ever=True):
            if unusable := self.fault:
                self._replace_file(work)
        if not unusable:
            self.rewrite(work)

    def write_for_ever(self) -> None:
        while True:
            if self.backlog.urgent:
                self.backlog.copy()
            trouble = None
            with self._writing.held(wait_for_ever=True):
                for work in (self._keep_marks, self._flush, self._upgrade, self._scrub):
                    try:
                        work()
                    except VeingateError as error:
                        trouble = trouble or str(error)
            self.backlog.copy()
            with self.written:
                self._trouble = trouble
                self.written.notify_all()
            if not self._wake.wait(IDLE_SECONDS):
                is_done = False
                with self._writing.held(wait_for_ever=True), suppress(VeingateError):
                    is_done = self.store.database.rest() and not trouble
                self._wake.wait(None if is_done else RETRY_SECONDS)
            self._wake.clear()

    def close(self) -> None:
        """Nothing will follow, so the waiting events may use the reserve too."""
        self.backlog.is_final = True
        self.backlog.copy()
        with suppress(VeingateError), self._writing.held():
            with suppress(VeingateError):
                self._write_urgent()
            with suppress(VeingateError), self.store.database.using_reserve():
                self._write_events()
                self.store.database.close()
            self.latch_keeper.finish(self.latches)
        self.backlog.copy()

    @property
    def _unsettled(self) -> bool:
        return self.backlog.urgent or (self._unscrubbed and not self.fault)

    def _new_store(self) -> Store:
        home = self._home
        keys = self._store.vault.keys if self._store else read_keys(home.key, home.secret("key"))
        return Store(home.database, keys)

    def _replace_file(self, work: Callable[[Records, Roster], None]) -> None:
        store, before, events = self._new_store(), self.roster, list(self.backlog.events)
        with store.replacing() as records:
            records.apply(Change(former={**before.former}, events=events), Roster())
            work(records, before)
            records.put("state", "latches", self.latches)
        with self._memory:
            del self.backlog.events[: len(events)]
            self._unscrubbed = True
        self._adopt(store)

    def _adopt(self, store: Store) -> None:
        store.open()
        with store.reading() as records:
            roster, activity = records.roster(), records.activity()
            stored, vanished = records.latches(), records.has_lost_data()
            records.chain()
        with self._memory:
            self._store, self.activity, self.has_lost_data = store, activity, vanished
            self.latches |= stored
            self.backlog.latches = self.latches if self.latches != stored else None
        self._rosters.note_stored(roster)

    def _write(self, change: Change, also: Callable[[Records], None] | None) -> Roster:
        """Returns the roster as it is now stored."""
        before = self._rosters.stored
        after = before.after(change) if change.people or change.former or change.rules else before
        with self.store.writing() as records:
            erased = records.apply(change, before)
            if also:
                also(records)
        with self._memory:
            self._unscrubbed |= erased
            for uuid in change.former:
                self.activity.pop(uuid, None)
        self._announce(change.events)
        return after

    def _flush(self) -> None:
        """Write the backlog. On a full disk, only its urgent part may use the reserve."""
        with self._writing.timed():
            try:
                self._write_events()
            finally:
                self._write_urgent()

    def _write_events(self) -> None:
        backlog = self.backlog
        with self._memory:
            events, lost = list(backlog.events), backlog.lost
            active = {uuid: self.activity.get(uuid) for uuid in backlog.active}
        if not (events or lost or active):
            return
        loss = [self.event("events-lost", None, None, count=lost)] if lost else []
        with self.store.writing() as records:
            records.log([*events, *loss])
            for uuid, activity in active.items():
                if activity and uuid in self._rosters.stored.people:
                    records.put("activity", uuid, activity)
        with self._memory:
            del backlog.events[: len(events)]
            backlog.lost -= lost
            backlog.active -= {u for u, saved in active.items() if self.activity.get(u) is saved}

    def _write_urgent(self, released: Latches | None = None) -> None:
        backlog = self.backlog
        if not (backlog.urgent or released):
            return
        revocations, restrictions = list(backlog.revocations), list(backlog.restrictions)
        waiting = backlog.latches
        latches = released or waiting
        try:
            if revocations or restrictions or not self.fault:  # marks need no database
                self._unscrubbed |= self.store.database.make_room()
                stored = self._write(
                    outstanding(self._rosters.stored, revocations, restrictions),
                    lambda records: records.put("state", "latches", latches) if latches else None,
                )
                self._rosters.note_stored(
                    stored, revocations=len(revocations), restrictions=len(restrictions)
                )
        finally:
            self.latch_keeper.keep(released or self.latches)
        with self._memory:
            backlog.latches = None if backlog.latches is waiting else backlog.latches
        backlog.copy()

    def _keep_marks(self) -> None:
        with self._writing.timed():
            self.latch_keeper.keep(self.latches)

    def _upgrade(self) -> None:
        self._unscrubbed |= self.store.seal_old_details()

    def _scrub(self) -> None:
        if self._unscrubbed:
            with self.store.database.using_reserve():
                self.store.database.scrub()
            self._unscrubbed = False

    def _announce(self, events: list[Event]) -> None:
        for listener in self.listeners:
            for event in events:
                listener(event)
