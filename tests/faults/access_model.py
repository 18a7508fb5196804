"""A plain model of who should get in, and random admin commands with what each should do to it.

It shares no code with the product. Each command takes a copy of the model, changes that as the
manual says, and gives the words to run, or None if it makes no sense just now.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

IDS = "abcd"
TUESDAY, WEDNESDAY = "2027-06-01", "2027-06-02"
MOMENTS = [f"{day} {hour:02}:30" for day in (TUESDAY, WEDNESDAY) for hour in (3, 8, 12, 22)]
STARTS = ["", "", TUESDAY, f"{TUESDAY} 09:00"]
ENDS = ["", "", TUESDAY, f"{TUESDAY} 12:00", WEDNESDAY, f"{WEDNESDAY} 09:00"]
HOURS = [(8, 18), (10, 14), (22, 6)]  # every day
GROUPS = ["always", "red", "blue"]
TEAMS = {"Owners": "always", "Sales": "red", "Stores": "blue"}
MAPPING = [
    *("--column", "Team=group", "--column", "Status=status", "--column", "Leaves=valid-until"),
    *(word for team, group in TEAMS.items() for word in ("--group-for", f"{team}={group}")),
]


@dataclass
class Person:
    name: str
    group: str
    start: str = ""
    end: str = ""
    suspended: bool = False
    enrolled: bool = False
    lists: set = field(default_factory=set)


@dataclass
class Model:
    """Each group has a schedule of its own name."""

    people: dict = field(default_factory=dict)
    hours: dict = field(default_factory=lambda: {"red": HOURS[0], "blue": HOURS[2]})
    holidays: set = field(default_factory=set)
    hold_open: str | None = None
    lockdown: bool = False
    knows_mapping: bool = False

    def access(self):
        """Who may come in when, when the door stands open, and what each person has."""
        found = set()
        for key, person in self.people.items():
            found |= rights(key, person.start, person.end, person.suspended, person.enrolled)
        for moment in [] if self.lockdown else MOMENTS:
            for key, person in self.people.items():
                is_valid = person.start <= moment < last(person.end)
                if is_valid and not person.suspended and self.in_hours(person.group, moment):
                    found.add((key, moment))
            is_holiday = moment[:10] in self.holidays
            if self.hold_open and not is_holiday and self.in_hours(self.hold_open, moment):
                found.add(("anyone", moment))
        return found

    def in_hours(self, group, moment):
        if group == "always":
            return True
        now = datetime.fromisoformat(moment)
        shift_began = now - timedelta(hours=self.hours[group][0])
        return now.hour in self.hour_set(group) and str(shift_began.date()) not in self.holidays

    def hour_set(self, group):
        start, end = self.hours.get(group, (0, 24))
        return {hour % 24 for hour in range(start, end if end > start else end + 24)}


def rights(key, start, end, suspended, enrolled):
    """Each by itself, so that a suspension does not hide a date that has grown."""
    found = {(key, "valid", moment) for moment in MOMENTS if start <= moment < last(end)}
    found |= set() if suspended else {(key, "active")}
    return found | ({(key, "finger")} if enrolled else set())


def last(end):
    """An end as text that sorts among the moments."""
    return end if ":" in end else f"{end or '9999'} 24:00"


def somebody(model, random):
    return random.choice(sorted(model.people)) if model.people else None


def new_name(random):
    return f"Person {random.randrange(10**9)}"


def add(model, random):
    if free := [key for key in IDS if key not in model.people]:
        key = random.choice(free)
        person = Person(new_name(random), random.choice(GROUPS), end=random.choice(ENDS))
        model.people[key] = person
        details = ["--name", person.name, "--group", person.group, "--valid-until", person.end]
        return ["person", "add", key, *details]
    return None


def edit(model, random):
    if not (key := somebody(model, random)):
        return None
    words, person = ["person", "edit", key], model.people[key]
    options = [("group", "--group", GROUPS), ("start", "--valid-from", STARTS)]
    for name, option, values in random.sample([*options, ("end", "--valid-until", ENDS)], 2):
        setattr(person, name, random.choice(values))
        words += [option, getattr(person, name)]
    return words


def suspend(model, random):
    if not (key := somebody(model, random)):
        return None
    model.people[key].suspended = True
    return ["person", "suspend", key]


def resume(model, random):
    keys = [key for key, person in sorted(model.people.items()) if person.suspended]
    for key in keys:
        model.people[key].suspended = False
    return ["person", "resume", *keys] if keys else None


def remove(model, random):
    if not (key := somebody(model, random)):
        return None
    del model.people[key]
    return ["person", "remove", key, "--yes"]


def enrol_or_remove_finger(model, random):
    if not (key := somebody(model, random)):
        return None
    person = model.people[key]
    person.enrolled = not person.enrolled
    if not person.enrolled:
        return ["person", "remove", key, "--finger", "right-index", "--yes"]
    images = [f"finger-{IDS.index(key) + 1}-{pose}.png" for pose in range(3)]
    return ["enrol", key, "--finger", "right-index", "--consent", "--images", *images]


def set_schedule(model, random):
    name = random.choice(sorted(model.hours))
    start, end = model.hours[name] = random.choice(HOURS)
    return ["schedule", "set", name, f"daily {start:02}:00-{end:02}:00"]


def change_holiday(model, random):
    day = random.choice([TUESDAY, WEDNESDAY])
    model.holidays ^= {day}
    return ["holiday", "add", day] if day in model.holidays else ["holiday", "remove", day, "--yes"]


def set_hold_open(model, random):
    model.hold_open = random.choice([None, "red", "blue"])
    return ["rules", "set", "--hold-open", model.hold_open or "none"]


def import_list(model, random, save):
    """`save` writes the file, and gives its name."""
    name = random.choice(["staff", "contractors"])
    widen, suspend_missing = random.random() < 0.3, random.random() < 0.5
    # Nobody can be missing from a new list, and an import that supposes so stops to ask.
    suspend_missing &= any(name in person.lists for person in model.people.values())
    words = ["--list", name, "--yes", *([] if model.knows_mapping else MAPPING)]
    words += ["--widen"] if widen else []
    words += ["--suspend-missing"] if suspend_missing else []
    model.knows_mapping = True
    lines, listed = ["id,name,Team,Status,valid from,Leaves"], random.sample(IDS, 3)
    for key in listed:
        team, start, end = (random.choice(values) for values in (list(TEAMS), STARTS, ENDS))
        group, person = TEAMS[team], model.people.get(key)
        has_left = person is not None and random.random() < 0.15
        if person and random.random() < 0.1:
            words += ["--replace", key]
            person = None
        if person is None:
            person = model.people[key] = Person(new_name(random), group, start, end)
        elif widen:
            person.group, person.start, person.end = group, start, end
        else:
            fewer_hours = model.hour_set(group) <= model.hour_set(person.group)
            person.group = group if fewer_hours else person.group
            person.start, person.end = max(person.start, start), min(person.end, end, key=last)
        person.suspended |= has_left
        person.lists.add(name)
        lines.append(f"{key},{person.name},{team},{'Left' if has_left else 'Active'},{start},{end}")
    for key, person in model.people.items():
        person.suspended |= suspend_missing and key not in listed and name in person.lists
    return ["person", "import", save("\n".join(lines)), *words]


def doubtful_import(model, random, save):
    """A file that must be refused, though it would give somebody every hour for ever."""
    if not (key := somebody(model, random)):
        return None
    name = model.people[key].name
    content = random.choice(
        [
            f"id,name,group,until\n{key},Somebody Else,always,",
            f"id,name,group,until,Fin\n{key},{name},always,,31/01/2020",
            f"id,name,group,until\n{key},{name},always,\nnew,New,,",
        ]
    )
    return ["person", "import", save(content), "--widen", "--yes"]
