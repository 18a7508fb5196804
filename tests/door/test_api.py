"""What the service guarantees to any client, with no command line in between."""

import pytest

from veingate import errors
from veingate.access.details import Details, ImportOptions, StaffRow
from veingate.api import people, rules
from veingate.api.data import Wipe
from veingate.api.staff_import import ImportPeople


def staff(*ids, **options):
    rows = [StaffRow(2, Details(id=one, name=f"{one.title()} Testperson")) for one in ids]
    return {"rows": rows, "options": ImportOptions(list_name="staff", group="always", **options)}


def test_nothing_is_destroyed_until_the_caller_has_agreed(door):
    door.ask(ImportPeople(**staff("ana", "ben", "cy")))
    door.enrol("ana", 1)
    door.ask(people.RemovePerson("cy", confirmed=True))
    door.ask(rules.SetSchedule("days", "daily 08:00-18:00"))
    door.ask(rules.SetGroup("staff", "always"))
    door.ask(rules.AddHoliday("2031-01-01"))
    before = door.events()
    for request in (
        people.RemovePerson("ana"),
        people.RemovePerson("ana", confirmed=["Erase ben (Ben Testperson)?"]),
        people.RemoveFinger("ana", "right-index"),
        people.ForgetPerson("cy"),
        rules.RemoveSchedule("days"),
        rules.RemoveGroup("staff"),
        rules.RemoveHoliday("2031-01-01"),
        rules.SetRules(rules.Options(keep_events_days=1)),
        ImportPeople(**staff("ana", suspend_missing=True)),
        Wipe(),
    ):
        with pytest.raises(errors.Unconfirmed, match=r"\?$"):
            door.ask(request)
    assert door.events() == before
    door.ask(people.RemovePerson("ana", confirmed=["Erase ana (Ana Testperson)?"]))
    assert door.status()["people"] == 1


def test_an_error_reaches_the_client_as_the_class_that_was_raised(door):
    with pytest.raises(errors.NotFound):
        door.ask(people.ShowPerson("nobody"))
    with pytest.raises(errors.BadRequest):
        door.ask(people.RemoveFinger("ana", "sixth"))
    door.stop()
    door.home.key.unlink()
    with pytest.raises(errors.OutOfService):
        door.start(ready=False).ask(people.ListPeople())
