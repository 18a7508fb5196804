from veingate.access.events import Event
from veingate.links.mqtt.outbox import ACCESS_SECONDS, LANE_LENGTH, Outbox


def alarm(name, time=0.0):
    return Event(time, "alarm", detail={"alarm": name})


def drain(outbox, now=0.0):
    events = []
    for topic in ("alarm", "access"):
        while waiting := outbox.oldest(topic, now):
            events.append(waiting.event)
            outbox.delivered(waiting)
    return events


def test_no_flood_pushes_out_another_alarm():
    outbox = Outbox()
    outbox.add(alarm("duress"), 0.0)
    for number in range(10_000):
        for event in (Event(0.0, "person-added"), Event(0.0, "denied"), alarm("fault", number)):
            outbox.add(event, 0.0)
    events = drain(outbox)
    assert (events[0], events[LANE_LENGTH]) == (alarm("duress"), alarm("fault", 9999))
    assert len(events) == 1 + 2 * LANE_LENGTH
    assert outbox.lost_alarms == 10_000 - LANE_LENGTH


def test_an_old_grant_is_dropped_and_an_old_alarm_is_not():
    outbox = Outbox()
    outbox.add(Event(1.0, "granted"), 0.0)
    outbox.add(alarm("tamper"), 0.0)
    outbox.add(Event(2.0, "granted"), ACCESS_SECONDS)
    assert drain(outbox, ACCESS_SECONDS + 1) == [alarm("tamper"), Event(2.0, "granted")]
