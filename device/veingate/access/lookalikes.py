"""IDs that look the same. None can be added, but a database of release 0.1.0 may hold some."""

from veingate.access.names import appearance, fold, spelled_out
from veingate.access.people import Person
from veingate.access.roster import Roster


class ByAppearance:
    """Finds people by how their ID looks, whatever invisible characters it holds."""

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._unusual: dict[str, list[Person]] = {}  # those whom `Roster.with_id` would miss
        for key, uuid in roster.uuids.items():
            if not key.isascii() and (looks := appearance(key)) != key:
                self._unusual.setdefault(looks, []).append(roster.people[uuid])

    def matching(self, typed: str) -> list[Person]:
        return self.with_appearance(appearance(typed))

    def with_appearance(self, looks: str) -> list[Person]:
        plain = self._roster.people.get(self._roster.uuids.get(looks, ""))
        unusual = self._unusual.get(looks, [])
        return [plain, *unusual] if plain else unusual

    def shared(self) -> list[Person]:
        """Everyone whose ID looks like somebody else's."""
        groups = map(self.matching, self._unusual)
        return [person for group in groups if len(group) > 1 for person in group]


def find(roster: Roster, typed: str) -> Person:
    """The person with exactly this ID, or else the only one whose ID looks like it."""
    if fold(typed) not in roster.uuids:
        alike = ByAppearance(roster).matching(typed)
        if len(alike) == 1:
            return alike[0]
    return roster.find(typed)


def look_alike_ids(roster: Roster) -> list[str]:
    return sorted(spelled_out(person.id) for person in ByAppearance(roster).shared())
