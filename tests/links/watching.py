"""Looking at a door's links and log."""

from harness import eventually
from veingate.api.log import ReadLog


def link(door, name):
    return door.status()["links"][name]


def await_link(door, name, words=None):
    """Wait until the link is up or, given `words`, down with them in its detail."""
    if words is None:
        eventually(lambda: link(door, name)["ok"])
    else:
        eventually(lambda: words in (health := link(door, name))["detail"] and not health["ok"])


def logged(door, *kinds):
    events = []
    door.ask(ReadLog(kinds=list(kinds)), events.extend)
    return events


def reasons(door, kind):
    return [event["detail"]["reason"] for event in logged(door, kind)]
