"""Sending a recording to the door, without ever making the camera loop wait."""

import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

import cv2
from msgspec.structs import replace

from veingate.reader import entries
from veingate.recording_file import MOST_PICTURE_BYTES, pack
from veingate.vision.frame import Image

MOST_WAITING_BYTES = 40 * 10**6  # of raw pictures: 130 frames of 640 by 480
PAGES_ON_THEIR_WAY = 4  # so that a slow disk cannot make them pile up in the door process
PAGE_BYTES = 2**16  # a page is sent once it is this long, or when nothing else waits
POLL_SECONDS = 0.1

Parcel = tuple[entries.Entry, Image | None]


class Outbox:
    """A thread of its own compresses and sends. A frame that finds no room loses its picture."""

    def __init__(self, send: Callable[[bytes], None], cancelled: threading.Event) -> None:
        self._send, self._cancelled = send, cancelled
        self._queue: SimpleQueue[Parcel | Callable[[], None]] = SimpleQueue()
        self._room = threading.Semaphore(PAGES_ON_THEIR_WAY)
        self._bytes_put = self._bytes_taken = 0  # each is written by one thread alone
        self._bytes_sent = 0
        self.dropped = 0
        threading.Thread(target=self._run, name="recording", daemon=True).start()

    def put(self, entry: entries.Entry, pixels: Image | None = None) -> None:
        if pixels is not None:
            waiting = self._bytes_put - self._bytes_taken + pixels.nbytes
            if waiting > MOST_WAITING_BYTES or self._bytes_sent + waiting > MOST_PICTURE_BYTES:
                self.dropped += 1
                pixels = None
            else:
                self._bytes_put += pixels.nbytes
        self._queue.put((entry, pixels))

    def page_taken(self) -> None:
        self._room.release()

    def close(self, then: Callable[[], None]) -> None:
        """Returns at once. `then` is called when all has been sent."""
        self._queue.put(then)

    def _run(self) -> None:
        with suppress(ConnectionError):  # the door has gone, and so the reader is leaving
            self._send_all()

    def _send_all(self) -> None:
        page = b""
        while isinstance(item := self._queue.get(), tuple):
            if not self._cancelled.is_set():
                page += self._packed(*item)
            if len(page) >= PAGE_BYTES or self._queue.empty():
                self._send_page(page)
                page = b""
        self._send_page(page)
        item()

    def _packed(self, entry: entries.Entry, pixels: Image | None) -> bytes:
        if pixels is not None:
            entry = replace(entry, png=cv2.imencode(".png", pixels)[1].tobytes())
            self._bytes_taken += pixels.nbytes
        return pack(entry)

    def _send_page(self, page: bytes) -> None:
        while page and not self._cancelled.is_set():
            if self._room.acquire(timeout=POLL_SECONDS):
                self._send(page)
                self._bytes_sent += len(page)
                return
