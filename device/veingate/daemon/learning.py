"""Stores the samples that the reader offers after very sure matches, a few days apart."""

import queue
from contextlib import suppress

from veingate.access.events import Event
from veingate.access.roster import Change, Roster
from veingate.daemon.gallery import finger_of
from veingate.daemon.gatekeeper import Decision
from veingate.daemon.site import Site
from veingate.errors import VeingateError
from veingate.reader.protocol import Sample
from veingate.store.store import Codes, Records, Samples

KEPT = 2  # learned samples for each finger; the enrolled ones are never replaced
INTERVAL_SECONDS = 7 * 86_400


class Learner:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._offers: queue.Queue[tuple[str, Sample]] = queue.Queue(maxsize=16)
        site.gatekeeper.listeners.append(self._offer)

    def run(self) -> None:
        while True:
            with suppress(VeingateError):  # another offer will come
                self._learn(*self._offers.get())

    def _offer(self, decision: Decision) -> None:
        verdict = decision.verdict
        if decision.reason is None and verdict.live and verdict.learned and verdict.label:
            with suppress(queue.Full):
                self._offers.put_nowait((verdict.label, verdict.learned))

    def _learn(self, label: str, sample: Sample) -> None:
        site, uuid = self._site, finger_of(label)
        now, holder = site.clock.time(), site.registry.roster.holder(label)
        with site.registry.store.reading() as records:
            samples, codes = (
                records.get("samples", uuid, Samples),
                records.get("codes", uuid, Codes),
            )
        if not (holder and samples and codes and site.clock.source):
            return
        person, finger = holder
        if abs(now - (samples.learned_at or finger.consent_at)) < INTERVAL_SECONDS:
            return

        def note(roster: Roster) -> Change:
            if not roster.holder(label):
                raise VeingateError("The finger was removed meanwhile.")
            return Change(
                [Event(now, "finger-learned", person.uuid, None, {"finger": finger.name})]
            )

        def save(records: Records) -> None:
            bands, learned = [*samples.learned, sample.band], [*codes.learned, sample.code]
            records.put("samples", uuid, Samples(samples.enrolled, bands[-KEPT:], now))
            records.put("codes", uuid, Codes(codes.version, codes.enrolled, learned[-KEPT:]))

        site.registry.commit(note, save)
        site.reader.sync(label)
