"""Keeps one reader's gallery equal to the stored fingers, and rebuilds codes that are stale."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

from veingate.access.people import Person, last_active
from veingate.access.roster import Change
from veingate.daemon.reader_child import JobFailed, ReaderChild
from veingate.daemon.registry import Registry
from veingate.errors import VeingateError
from veingate.reader.protocol import Forget, Load, Loaded, Reencode, Template
from veingate.store.store import Codes, Records, Samples

PAGE = 50  # people in one message
REBUILD_PAGE = 20
RETRY_SECONDS = 1.0


def owner_of(label: str) -> str:
    return label.partition("/")[0]


def finger_of(label: str) -> str:
    return label.partition("/")[2]


def _labels(people: dict[str, Person], uuids: Iterable[str]) -> set[str]:
    present = (people[uuid] for uuid in uuids if uuid in people)
    return {person.label(finger) for person in present for finger in person.fingers}


class Gallery:
    def __init__(self, child: ReaderChild, registry: Registry, code_version: str) -> None:
        self.child = child
        self.code_version = code_version
        self.complete = threading.Event()
        self.stale: list[str] = []  # labels to rebuild, most recent users first
        self.unreadable: set[str] = set()
        self._registry = registry
        self._sent: dict[str, Person] = {}  # by UUID, as each was when the reader was last told
        self._syncing = threading.Lock()

    def load(self) -> None:
        """Send what is cached, put the reader in service, and then rebuild the rest."""
        while not self._try_sync() and not self.child.ended.wait(RETRY_SECONDS):
            continue
        self.child.send(Loaded())
        self.stale.sort(key=self._last_use, reverse=True)
        while self.stale and not self.child.ended.is_set():
            try:
                self._rebuild(self.stale[:REBUILD_PAGE])
                del self.stale[:REBUILD_PAGE]
            except VeingateError:
                self.child.ended.wait(RETRY_SECONDS)
        self.complete.set()

    def sync(self, changed: str | None = None) -> None:
        """Send the fingers that the reader lacks, and take away those that it should not have."""
        with self._syncing:
            people, sent = self._registry.roster.people, self._sent
            owing = [uuid for uuid in sent if uuid not in people]
            owing += [uuid for uuid, person in people.items() if sent.get(uuid) is not person]
            for start in range(0, len(owing), PAGE):
                page = owing[start : start + PAGE]
                had, wanted = _labels(sent, page), _labels(people, page)
                if gone := had - wanted:
                    self.child.send(Forget(list(gone)))
                if new := wanted - had:
                    self._send(sorted(new))
                for uuid in page:
                    if uuid in people:
                        sent[uuid] = people[uuid]
                    else:
                        del sent[uuid]
            if changed and self._registry.roster.holder(changed):
                self._send([changed])

    @contextmanager
    def on_trial(self) -> Iterator[Callable[[Template], None]]:
        """A function that shows the reader a finger not yet stored, which opens no door."""
        labels: set[str] = set()

        def show(template: Template) -> None:
            labels.add(template.label)
            self.child.send(Load([template]))

        try:
            yield show
        finally:
            with self._syncing:
                self.child.send(Forget(list(labels - _labels(self._sent, map(owner_of, labels)))))

    def _last_use(self, label: str) -> float:
        person = self._registry.roster.people.get(owner_of(label))
        return last_active(person, self._registry.activity.get(person.uuid)) if person else 0.0

    def _try_sync(self) -> bool:
        with suppress(VeingateError):
            self.sync()
            return True
        return bool(self._registry.fault)

    def _send(self, labels: list[str]) -> None:
        templates, stale = [], []
        with self._registry.store.reading() as records:
            for label in labels:
                codes = records.get("codes", finger_of(label), Codes)
                if codes and codes.version == self.code_version:
                    templates.append(Template(label, codes.enrolled, codes.learned))
                else:
                    stale.append(label)
        self.child.send(Load(templates))
        self.stale += stale

    def _rebuild(self, labels: list[str]) -> None:
        with self._registry.store.reading() as records:
            stored = {label: records.get("samples", finger_of(label), Samples) for label in labels}
        rebuilt = {
            label: codes for label, samples in stored.items() if (codes := self._encode(samples))
        }
        self.unreadable |= stored.keys() - rebuilt.keys()

        def still_enrolled() -> dict[str, Codes]:
            return {k: codes for k, codes in rebuilt.items() if self._registry.roster.holder(k)}

        def save(records: Records) -> None:
            for label, codes in still_enrolled().items():
                records.put("codes", finger_of(label), codes)

        with self._syncing:
            fresh = still_enrolled().items()
            self.child.send(Load([Template(k, c.enrolled, c.learned) for k, c in fresh]))
        with suppress(VeingateError):  # it is only a cache
            self._registry.commit(lambda _: Change(), save)

    def _encode(self, samples: Samples | None) -> Codes | None:
        if samples is None:
            return None
        try:
            done = self.child.run(Reencode([*samples.enrolled, *samples.learned]))
        except JobFailed:
            return None
        codes, count = [sample.code for sample in done.samples], len(samples.enrolled)
        return Codes(self.code_version, codes[:count], codes[count:])
