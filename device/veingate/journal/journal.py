"""Records what happens at this door, without ever waiting for the disk."""

from veingate.access.events import Event, Kind
from veingate.access.people import Activity
from veingate.access.roster import Change
from veingate.feed import Feed, wait_until
from veingate.store.backlog import Backlog
from veingate.store.records import Records
from veingate.store.writer import Writer
from veingate.wall_clock import WallClock

MOMENT_SECONDS = 1.0


class Journal:
    """Only `await_stored` blocks, so the relay loop may use everything else."""

    def __init__(self, clock: WallClock, backlog: Backlog, writer: Writer) -> None:
        self.events: Feed[Event] = Feed()
        self.activity: dict[str, Activity] = {}  # by the person's UUID
        self._clock, self._backlog, self._writer = clock, backlog, writer
        self._unsaved_activity: set[str] = set()

    def event(
        self, kind: Kind, person: str | None = None, actor: str | None = None, **detail: object
    ) -> Event:
        """Makes an event of this moment, for the caller to store with its change."""
        doubt = {} if self._clock.source else {"clock": "untrusted"}
        return Event(self._clock.time(), kind, person, actor, detail | doubt)

    def record(
        self, kind: Kind, person: str | None = None, actor: str | None = None, **detail: object
    ) -> None:
        event = self.event(kind, person, actor, **detail)
        self._backlog.add_event(event)
        self._writer.wake()
        self.events.publish(event)

    def note_visit(self, person: str, margin: float) -> None:
        before, now = self.activity.get(person, Activity()), self._clock.time()
        if not self._clock.source:  # A clock that is not set must not make them dormant.
            now = max(now, before.last_seen)
        self._set_activity(person, before.after_match(now, margin))

    def restart_scores(self, person: str) -> None:
        if before := self.activity.get(person):
            self._set_activity(person, Activity(last_seen=before.last_seen))

    def await_stored(self) -> None:
        """Gives the events so far a moment to reach the database."""
        wait_until(
            lambda: not self._backlog.events or self._writer.trouble,
            self._writer.rounds,
            seconds=MOMENT_SECONDS,
        )

    def _set_activity(self, person: str, activity: Activity) -> None:
        self.activity[person] = activity
        self._unsaved_activity.add(person)
        self._writer.wake()

    # For the writer's thread

    def note_stored(self, change: Change) -> None:
        """The directory has stored this change, and its events with it."""
        for uuid in change.former:
            self.activity.pop(uuid, None)
        for event in change.events:
            self.events.publish(event)

    def load(self, records: Records) -> None:
        records.chain()  # This raises if the log cannot be added to.
        self.activity = records.activity()

    def save_backlog(self) -> None:
        events, lost = list(self._backlog.events), self._backlog.lost_events
        people = self._unsaved_activity.copy()
        if not (events or lost or people):
            return
        loss = [self.event("events-lost", count=lost)] if lost else []
        self._unsaved_activity.difference_update(people)  # A visit from now on adds them again.
        try:
            with self._writer.transaction() as records:
                records.log([*events, *loss])
                for uuid in people & self.activity.keys():
                    records.put_activity(uuid, self.activity[uuid])
        except Exception:
            self._unsaved_activity.update(people)
            raise
        self._backlog.drop_events(len(events), lost)
