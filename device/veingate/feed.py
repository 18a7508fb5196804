"""Tells listeners what has happened, and lets a thread wait for a condition without polling."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Generic, TypeVar

News = TypeVar("News")


class Feed(Generic[News]):
    """Listeners are called in the thread that publishes, so they must not block."""

    def __init__(self) -> None:
        self._listeners: list[Callable[[News], object]] = []

    def subscribe(self, listener: Callable[[News], object]) -> None:
        self._listeners.append(listener)

    @contextmanager
    def subscribed(self, listener: Callable[[News], object]) -> Iterator[None]:
        self.subscribe(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    def publish(self, news: News) -> None:
        for listener in self._listeners.copy():
            listener(news)


def wait_until(
    condition: Callable[[], object], *feeds: Feed[Any], seconds: float | None = None
) -> bool:
    """Tests the condition each time that a feed has news. Returns false if time runs out."""
    deadline = None if seconds is None else time.monotonic() + seconds
    has_news = threading.Event()
    with ExitStack() as subscriptions:
        for feed in feeds:
            subscriptions.enter_context(feed.subscribed(lambda _: has_news.set()))
        while not condition():
            if not has_news.wait(None if deadline is None else deadline - time.monotonic()):
                return bool(condition())
            has_news.clear()
    return True
